"""Who answers for a change. The first of `_RULES` to return a decision has its way.

Each rule goes from the facts of a `Case` to a reason in words, and changes nothing.
"""

from __future__ import annotations

from collections.abc import Sequence

from ..._config.entries import Name
from ..owners.ownership import CUSTOMIZERS, Owners, Role, covering, covering_change
from ..owners.packages import Code
from ..record.history import Write
from ..record.origins import CREATED, Frame
from ..watch.scopes import Block, Scope
from ..watch.setting_types import Change, Holder, Setting, is_null
from .case import Blame, Case, Decision, code_of, code_of_scope


def judge(case: Case, write: Write) -> Decision:
    """Decide whether a write is a finding, who is to blame, and why.

    It is one if a library answers for it, no entry of `allow` covers it, and the thing
    that it changed is not the library's own.
    """
    decision = who_answers(case)
    if not decision.blame:
        return decision
    setting = write.change.setting
    blame = decision.blame._replace(library=setting.library)
    if blame.is_unwatched and not blame.acts_at:
        return Decision(decision.reason)
    entries = allowed_by(blame, setting, write.change.target())
    is_undone_anyway = case.owners.driver.undoes_allowed and not blame.is_unwatched
    if entries and not is_undone_anyway:
        return Decision(f'it is allowed by "{entries[0]}"', allowed_by=entries)
    if setting.holder not in (Holder.LOGGER, Holder.HANDLER, Holder.MODULE_NAME):
        return Decision(f"{decision.reason}, and the setting is global", blame)
    from .whose_logger import whose

    verdict = whose(write, blame, case)
    if not verdict.is_foreign:
        return Decision(verdict.reason)
    return Decision(f"{decision.reason}, and {verdict.reason}", blame)


def who_answers(case: Case) -> Decision:
    """Return who is to blame for what happens at a call stack, if anyone is."""
    for rule in _RULES:
        decision = rule(case)
        if decision:
            return decision
    scope = _outermost_third_party(case.stack.chain, case.owners)
    blame = case.suspect._replace(acts_at=scope)
    return Decision(_whose_code(case, blame), blame)


def _handler_at_work(case: Case) -> Decision | None:
    if case.stack.seen_by_hook and case.stack.in_handler:
        return Decision("a handler did it, as it handled a record")
    return None


def _stdlib_import(case: Case) -> Decision | None:
    top_levels = [frame for frame in case.frames if frame.function == "<module>"]
    if case.stack.seen_by_hook and any(frame.is_stdlib for frame in top_levels):
        return Decision("a module of the standard library did it, on import")
    return None


def _deliberate_or_by_chance(case: Case) -> Decision | None:
    inner = case.frames if case.stack.seen_by_hook else []
    reason = excuse(inner, case.stack.frames, case.direct_callers, case.owners)
    return Decision(reason) if reason else None


def _never_blamed(case: Case) -> Decision | None:
    if case.owners.role(case.suspect.code) in (Role.DELIBERATE, Role.STDLIB):
        return Decision(_whose_code(case, case.suspect))
    return None


def _driver(case: Case) -> Decision | None:
    for code in case.direct_callers:
        if case.owners.driver.is_own(code.module):
            return Decision(f"{code.module} did it, and runs the guard")
    return None


def _application_in_named_call(case: Case) -> Decision | None:
    """In a function that `calls` names, keep what the application's own code does."""
    block = case.scope.block()
    if not block or not block.options.call:
        return None
    owners, frames = case.owners, case.responsible_frames
    if case.scope is block:
        # If the named function is the application's, the user means what it calls.
        if len(frames) > 1 and owners.is_yours_or_launchers(code_of(frames[0])):
            frames = frames[1:]
        # A server's function is guarded like any library's.
        frames = [
            frame
            for frame in frames
            if owners.role(code_of(frame)) is not Role.LAUNCHER
        ]
    elif owners.is_yours(case.suspect.code):
        return _application_module(case)
    return _callback_among(frames, case) or _application_value(case)


def _in_a_block(case: Case) -> Decision | None:
    block = case.scope.block()
    if not block:
        return None
    blame = _under(block, case.suspect)
    if not blame:
        return Decision(f"{case.suspect.code.module} is in the block's first_party")
    return Decision("a block guards all that its thread does", blame)


def _application_module(case: Case) -> Decision | None:
    return _spare_application(case, case.suspect)


def _application_callback(case: Case) -> Decision | None:
    """A library that calls the application is not to blame for what that does."""
    return _callback_among(case.responsible_frames, case)


def _application_value(case: Case) -> Decision | None:
    """Excuse a direct edit if the application made the new handler or function."""
    for code in case.value_sources:
        if case.owners.is_yours_or_launchers(code):
            return Decision(f"the new value comes from {code.module}, the application")
    return None


_RULES = (
    # Changes for which nobody answers, in an import or in a block.
    _handler_at_work,
    _stdlib_import,
    _deliberate_or_by_chance,
    _never_blamed,
    _driver,
    # These two decide every change in a block, so the rest are for imports alone.
    _application_in_named_call,
    _in_a_block,
    # The application's own changes. Whatever is left is the imported module's.
    _application_module,
    _application_callback,
    _application_value,
)


def excuse(
    inner: Sequence[Frame],
    stack: Sequence[Frame],
    callers: Sequence[Code],
    owners: Owners,
) -> str:
    """Return why nobody is at fault for a change, or "". `doctor` asks too.

    `inner` are those frames of the `stack` that lie inside the running module, and
    `callers` are the modules that called logging.
    """
    if any(frame.function == "__del__" for frame in inner):
        return "a finalizer did it, and the collector runs those anywhere"
    for frame in stack:
        if frame.module in CUSTOMIZERS:
            return f"{frame.module} runs it, so it is deliberate"
    for code in callers:
        if owners.role(code) is Role.DELIBERATE:
            return f"{code.module} did it, and is instrumentation"
    return ""


def allowed_by(blame: Blame, setting: Setting, target: str) -> list[Name]:
    """Return the entries of `allow` that cover a blamed change."""
    return covering_change(blame.code, blame.options.allow, setting.name, target)


def known_by(blame: Blame, change: Change) -> list[Name]:
    """Return the entries of `known` that cover a blamed change."""
    entries = blame.options.known
    return covering_change(blame.code, entries, change.setting.name, change.target())


def enclosing_blame(blame: Blame, installed: Owners | None) -> Blame | None:
    """Return the blame for the same change in the block or import around this one.

    In `with guard("revert"), guard("warn"):` the inner block reports a change and
    leaves it. The outer one must then undo it. `installed` is for a guard that is on
    the imports, if there is one.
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
    scope = _outermost_third_party(around, installed)
    return blame._replace(acts_at=scope, options=installed.options) if scope else None


def is_application_import(scope: Scope, owners: Owners) -> bool:
    """Return whether a scope is an application's module, free to set up logging."""
    block = scope.block()
    if block and (scope is block or not block.options.call):
        return False
    return owners.is_yours_or_launchers(code_of_scope(scope))


def is_third_party(scope: Scope, owners: Owners) -> bool:
    """Return whether a scope is a guarded import, or a function that `calls` names."""
    if isinstance(scope, Block):
        return scope.options.call is not None
    return not is_application_import(scope, owners)


def _outermost_third_party(chain: Sequence[Scope], owners: Owners) -> Scope | None:
    """Return the outermost third-party import, at whose end the guard acts."""
    for scope in chain:
        if not is_application_import(scope, owners):
            return scope
    return None


def _under(block: Block, blame: Blame) -> Blame | None:
    """Return a blame as a block takes it over, unless the block exempts that code."""
    if covering(blame.code, block.options.exempt):
        return None
    return blame._replace(acts_at=block, options=block.options)


def _callback_among(frames: list[Frame], case: Case) -> Decision | None:
    """Keep a change if a function of the application's is among the frames.

    After `handlers.clear()`, which no hook sees, either that function or the library
    which called it may have done it. Nothing is undone on a guess, but the user is told
    if a handler of theirs went.
    """
    for index, frame in enumerate(frames):
        decision = _spare_application(case, case.blame_for(frame))
        if not decision:
            continue
        if case.stack.seen_by_hook:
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
        made = case.origins.find(handler, CREATED)
        if made is None and not is_null(handler):  # it is older than the guard
            return True
        if made and any(case.owners.is_yours(code_of(frame)) for frame in made.frames):
            return True
    return False


def _spare_application(case: Case, suspect: Blame) -> Decision | None:
    """Keep a change by the application. Code only assumed to be that gets a note."""
    if not case.owners.is_yours_or_launchers(suspect.code):
        return None
    gets_a_note = case.owners.role(suspect.code) is Role.ASSUMED
    return Decision(_whose_code(case, suspect), suspect if gets_a_note else None)


def _whose_code(case: Case, suspect: Blame) -> str:
    return f"{suspect.code.module} {case.owners.of(suspect.code).reason}"
