"""Who answers for a change."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from .._names import covered, in_site_packages
from .._observe import history
from .._observe.settings import Change, peek
from .._stack import Block, Scope, is_stdlib
from .ownership import CUSTOMIZERS, OURS, Role, role_of

if TYPE_CHECKING:
    from .._config import Options
    from .._observe.history import Site, Step

    Code = tuple[str, str | None]  # a module and its file


class Charge(NamedTuple):
    """It is acted on when `root` ends. That is None for code that is only taken as the application's."""

    root: Scope | None
    options: Options
    module: str
    home: str | None
    file: str | None
    line: int | None


def options_for(scope: Scope, installed: Options | None) -> Options | None:
    block = block_around(scope)
    return block.options if block else installed


def block_around(scope: Scope) -> Block | None:
    return next((s for s in reversed(scope.chain()) if isinstance(s, Block)), None)


def is_ours(scope: Scope, options: Options) -> bool:
    """Whether it is a module of the application's, free to set up logging."""
    return not block_around(scope) and role_of(scope.name, scope.file, options) in OURS


def blame(site: Site, change: Change | None, options: Options) -> Charge | None:
    scope = site.chain[-1]
    steps, own = _steps_inside(site, scope)
    if site.witnessed and (site.emitting or any(map(_is_nobodys, steps))):
        return None
    if any(step.module in CUSTOMIZERS for step in site.steps):
        return None
    steps = [step for step in steps if not is_stdlib(step.file)]
    makers = list(_makers(change, scope)) if change and not site.witnessed else []
    hands: list[Code] = [(step.module, step.home) for step in steps[-1:]] if site.witnessed else makers
    charge = _charge(site, options, steps if isinstance(scope, Block) else steps[:own], makers)
    role = role_of(charge.module, charge.home, options)
    if role in (Role.DELIBERATE, Role.STDLIB) or any(
        role_of(*hand, options) is Role.DELIBERATE for hand in hands
    ):
        return None
    if block := block_around(scope):
        return _hand_to(block, charge)
    if role in OURS:
        return charge if role is Role.PRESUMED else None
    # A library that calls back into the application is not to blame for what that does.
    for step in steps:
        if (role := role_of(step.module, step.home, options)) in OURS:
            called = Charge(None, options, step.module, step.home, step.file, step.line)
            return called if role is Role.PRESUMED and site.witnessed else None
    if any(role_of(*maker, options) in OURS for maker in makers):
        return None
    return charge._replace(root=next(s for s in site.chain if not is_ours(s, options)))


def heir(charge: Charge, installed: Options | None) -> Charge | None:
    """What a block leaves in place has still happened inside the block, or the import, around it."""
    around = charge.root.chain()[:-1] if isinstance(charge.root, Block) else ()
    if around and (block := block_around(around[-1])):
        return _hand_to(block, charge)
    if not around or not installed or role_of(charge.module, charge.home, installed) is not Role.GUARDED:
        return None
    return charge._replace(
        root=next((s for s in around if not is_ours(s, installed)), None), options=installed
    )


def is_allowed(charge: Charge, setting: str) -> bool:
    return covered(charge.module, charge.home, charge.options.allow, setting)


def stack(site: Site, charge: Charge) -> tuple[tuple[str, int], ...]:
    """From the application's import down to the call into logging."""
    end = len(site.steps) if site.witnessed else site.depths.get(site.chain[-1], 0)
    outside = site.steps[: site.depths.get(charge.root, 0) + isinstance(charge.root, Block)]  # type: ignore[arg-type]
    start = None
    for index, step in reversed(list(enumerate(outside))):
        role = role_of(step.module, step.home, charge.options)
        if role in OURS and not in_site_packages(step.home):  # not the command that runs it, such as pytest
            start = index
        elif start is not None and role is not Role.STDLIB:
            break
    return tuple((step.file, step.line) for step in site.steps[start:end] if step.line is not None)


def _hand_to(block: Block, charge: Charge) -> Charge | None:
    exempt = covered(charge.module, charge.home, block.options.exempt)
    return None if exempt else charge._replace(root=block, options=block.options)


def _steps_inside(site: Site, scope: Scope) -> tuple[list[Step], int]:
    """A scope's steps, less those of loaders around its module; and 1 if the module's own comes first."""
    steps = site.steps[site.depths.get(scope, 0) :]
    for index, step in enumerate(steps):
        if step.function == "<module>" and (step.module == scope.name or step.home == scope.file):
            return steps[index:], 1
    return steps, 0


def _charge(site: Site, options: Options, steps: list[Step], makers: list[Code]) -> Charge:
    scope = site.chain[-1]
    if not isinstance(scope, Block):
        file, line = (steps[0].file, steps[0].line) if steps and site.witnessed else (scope.file, None)
        return Charge(None, options, scope.name, scope.file, file, line)
    if steps and site.witnessed:
        return Charge(None, options, steps[-1].module, steps[-1].home, steps[-1].file, steps[-1].line)
    module, home = next((m for m in makers if m[1] and not is_stdlib(m[1])), (scope.name, scope.file))
    return Charge(None, options, module, home, home, None)


def _is_nobodys(step: Step) -> bool:
    """The collector runs finalizers wherever it likes, and the standard library is never blamed."""
    return step.function == "__del__" or (step.function == "<module>" and is_stdlib(step.file))


def _makers(change: Change, scope: Scope) -> Iterator[Code]:
    """The code that a new value came from: all there is to go by where no hook saw it put in place."""
    value: Any
    for value in [change.after] if change.setting.scalar else change.added():
        made = history.find(value, history.CREATED)
        if made and made.caller and made.time > scope.started:
            yield made.caller
            continue
        for wrapper in "_self_wrapper", "__func__", "func":  # wrapt's, a method, a partial
            value = inner if callable(inner := peek(value, wrapper)) else value
        if type(value) is type(_makers):
            yield str(value.__globals__.get("__name__")), value.__globals__.get("__file__")
        elif not made:
            module = str((value if issubclass(type(value), type) else type(value)).__module__)
            yield module, getattr(sys.modules.get(module), "__file__", "built-in")
