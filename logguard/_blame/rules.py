"""Who answers for a change. The first of `_RULES` to return a decision has its way."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._owners.ownership import CUSTOMIZERS, Owners, Role, covering
from .._record.origins import CREATED
from .._watch.logging_settings import is_null
from .._watch.scopes import Block
from .case import Blame, Case, Decision, code_of, code_of_scope
from .whose_logger import whose

if TYPE_CHECKING:
    from .._config.names import Name
    from .._record.history import Write
    from .._record.stacks import Frame
    from .._watch.scopes import Scope
    from .._watch.setting_types import Setting


def judge(case: Case, write: Write) -> Decision:
    """Return whether a write is a finding: who made it, and was it theirs to make?"""
    decision = who_answers(case)
    blame = decision.blame
    if not blame:
        return decision
    setting = write.change.setting
    blame = blame._replace(library=setting.library)
    if blame.is_unwatched and not blame.acts_at:
        return Decision(decision.reason)
    entries = allowing(blame, setting, write.change.target())
    if entries and (blame.is_unwatched or not case.owners.driver.undoes_allowed):
        case.owners.matched.update(map(str, entries))
        return Decision(f'it is allowed by "{entries[0]}"')
    owner = whose(write, blame, case)
    if not owner.is_foreign:
        return Decision(owner.reason)
    return Decision(f"{decision.reason}, and {owner.reason}", blame)


def who_answers(case: Case) -> Decision:
    """Return who is to blame for what happens at a call stack, if anyone is."""
    for rule in _RULES:
        decision = rule(case)
        if decision:
            return decision
    scope = outermost_guarded(case.stack.chain, case.owners)
    return Decision(
        _whose_code(case, case.suspect), case.suspect._replace(acts_at=scope)
    )


def _handler_at_work(case: Case) -> Decision | None:
    if case.stack.seen_by_hook and case.stack.in_handler:
        return Decision("a handler did it, as it handled a record")
    return None


def _finalizer(case: Case) -> Decision | None:
    if case.stack.seen_by_hook and any(
        frame.function == "__del__" for frame in case.frames
    ):
        return Decision("a finalizer did it, and the collector runs those anywhere")
    return None


def _stdlib_import(case: Case) -> Decision | None:
    top_levels = [frame for frame in case.frames if frame.function == "<module>"]
    if case.stack.seen_by_hook and any(frame.is_stdlib for frame in top_levels):
        return Decision("a module of the standard library did it, on import")
    return None


def _customizer(case: Case) -> Decision | None:
    for frame in case.stack.frames:
        if frame.module in CUSTOMIZERS:
            return Decision(f"{frame.module} runs it, so it is deliberate")
    return None


def _never_blamed(case: Case) -> Decision | None:
    if case.owners.role(case.suspect.code) in (Role.DELIBERATE, Role.STDLIB):
        return Decision(_whose_code(case, case.suspect))
    return None


def _instrumentation(case: Case) -> Decision | None:
    for code in case.direct_callers:
        if case.owners.role(code) is Role.DELIBERATE:
            return Decision(f"{code.module} did it, and is instrumentation")
    return None


def _driver(case: Case) -> Decision | None:
    for code in case.direct_callers:
        if case.owners.driver.is_own(code.module):
            return Decision(f"{code.module} did it, and runs the guard")
    return None


def _in_a_block(case: Case) -> Decision | None:
    block = case.scope.block()
    if not block:
        return None
    if block.options.call:
        decision = _application_code_in_call(case)
        if decision:
            return decision
    blame = _under(block, case.suspect)
    if not blame:
        return Decision(f"{case.suspect.code.module} is in the block's first_party")
    return Decision("a block guards all that its thread does", blame)


def _application_code_in_call(case: Case) -> Decision | None:
    """In a function that `calls` names, what the application's own code does stays."""
    frames = case.responsible_frames
    if case.scope is case.scope.block():
        # If the named function is the application's, what it calls is meant. And a
        # launcher's is guarded like any library's.
        if len(frames) > 1 and case.owners.is_application(code_of(frames[0])):
            frames = frames[1:]
        frames = [
            frame
            for frame in frames
            if not case.owners.is_launcher_code(code_of(frame))
        ]
    elif case.owners.is_user_code(case.suspect.code):
        return _application_module(case)
    return _callback_among(frames, case) or _application_value(case)


def _application_module(case: Case) -> Decision | None:
    return _spare_application(case, case.suspect)


def _application_callback(case: Case) -> Decision | None:
    """A library that calls the application is not to blame for what that does."""
    return _callback_among(case.responsible_frames, case)


def _callback_among(frames: list[Frame], case: Case) -> Decision | None:
    for index, frame in enumerate(frames):
        decision = _spare_application(case, case.blame_for(frame))
        if not decision:
            continue
        if case.stack.seen_by_hook or not case.change:
            return decision
        reason = f"no hook saw it, and {frame.module} may have done it"
        if index > 0 and _removes_user_handler(case):
            return Decision(reason, case.blame_for(frames[0])._replace(callback=frame))
        return Decision(reason)
    return None


def _removes_user_handler(case: Case) -> bool:
    if not case.change or case.change.key != "handlers":
        return False
    for handler in case.change.removed():
        made = case.recorder.origins.find(handler, CREATED)
        if made is None and not is_null(handler):  # it is older than the guard
            return True
        if made and any(
            case.owners.is_user_code(code_of(frame)) for frame in made.frames
        ):
            return True
    return False


def _application_value(case: Case) -> Decision | None:
    for code in case.value_sources:
        if case.owners.is_application(code):
            return Decision(f"the new value comes from {code.module}, the application")
    return None


_RULES = (
    # Changes for which nobody answers, in an import or in a block.
    _handler_at_work,
    _finalizer,
    _stdlib_import,
    _customizer,
    _never_blamed,
    _instrumentation,
    _driver,
    # It decides every change in a block, so the rules below it are for imports alone.
    _in_a_block,
    # The application's own changes. Whatever is left is the imported module's.
    _application_module,
    _application_callback,
    _application_value,
)


def allowing(blame: Blame, setting: Setting, target: str) -> list[Name]:
    """Return the entries of `allow` that cover a change."""
    entries = covering(blame.code, blame.options.allow)
    return [entry for entry in entries if entry.allows(setting.name, target)]


def enclosing_blame(blame: Blame, installed: Owners | None) -> Blame | None:
    """Return the blame for the same change in the block or import around this one.

    A block that only warns leaves the change in place, so an outer guard may still
    undo it.
    """
    if not isinstance(blame.acts_at, Block):
        return None
    around = [scope for scope in blame.acts_at.chain()[:-1] if not scope.is_over]
    if not around:
        return None
    block = around[-1].block()
    if block:
        return _under(block, blame)
    if not installed or installed.role(blame.code) is not Role.GUARDED:
        return None
    scope = outermost_guarded(tuple(around), installed)
    return blame._replace(acts_at=scope, options=installed.options) if scope else None


def is_application_import(scope: Scope, owners: Owners) -> bool:
    """Return whether a scope is an application's module, free to set up logging."""
    block = scope.block()
    if block and (scope is block or not block.options.call):
        return False
    return owners.is_application(code_of_scope(scope))


def is_third_party(scope: Scope, owners: Owners) -> bool:
    """Return whether a scope is guarded, and is not just a block of the program's."""
    if isinstance(scope, Block):
        return scope.options.call is not None
    return not is_application_import(scope, owners)


def outermost_guarded(chain: tuple[Scope, ...], owners: Owners) -> Scope | None:
    """Return the outermost third-party import, at whose end the guard acts."""
    return next(
        (scope for scope in chain if not is_application_import(scope, owners)), None
    )


def _under(block: Block, blame: Blame) -> Blame | None:
    if covering(blame.code, block.options.exempt):
        return None
    return blame._replace(acts_at=block, options=block.options)


def _spare_application(case: Case, suspect: Blame) -> Decision | None:
    """Decide for code of the application's. What is only taken as such gets a note."""
    role = case.owners.role(suspect.code)
    if role is Role.APPLICATION:
        return Decision(_whose_code(case, suspect))
    if role is Role.ASSUMED:
        return Decision(_whose_code(case, suspect), suspect)
    return None


def _whose_code(case: Case, suspect: Blame) -> str:
    return f"{suspect.code.module} {case.owners.of(suspect.code).reason}"
