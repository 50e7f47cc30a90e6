"""The options of a guard, which never change once they are made."""

from __future__ import annotations

from .._base.shell import REVERT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .._findings import Finding
    from .entries import Call, Name

# The options whose entries add up, across sources and from a guard to its blocks.
LISTS = ("allow", "first_party", "third_party", "protect", "calls", "watch", "known")


class EntryPoint:
    """How a guard was started, which decides the words of its errors and advice.

    `argument` names an option that was given directly, with {} for the option.
    `remedy` tells the user how to undo a change.
    `is_gate` says that a finding fails the run, whatever the mode.
    `is_trial` says that the code was only tried, so what was undone is of no interest.
    """

    def __init__(
        self, argument: str, remedy: str, is_gate: bool = False, is_trial: bool = False
    ) -> None:
        self.argument = argument
        self.remedy = remedy
        self.is_gate = is_gate
        self.is_trial = is_trial


ENVIRONMENT = EntryPoint("{}", f"undo it with {REVERT}")
INSTALL = EntryPoint("install({}=...)", 'undo it with logguard.install("revert")')
BLOCK = EntryPoint("guard({}=...)", 'undo it with logguard.guard("revert")')


class Options:
    """One frozen set of options. It is no dataclass, as those are slow to import."""

    entry_point: EntryPoint = ENVIRONMENT
    cwd: str | None = None  # the working directory when the guard was started
    arguments: frozenset[str] = frozenset()  # the options that were given directly

    mode = "warn"
    mode_given = False
    allow: tuple[Name, ...] = ()
    known: tuple[Name, ...] = ()
    first_party: tuple[Name, ...] = ()
    third_party: tuple[Name, ...] = ()
    protect: tuple[Name, ...] = ()
    calls: tuple[Call, ...] = ()
    watch: tuple[str, ...] = ()
    quiet = False
    debug = False
    journal: str | None = None
    as_json = False  # whether stderr gets the journal's lines, in place of text
    on_finding: Callable[[Finding], object] | None = None

    pyproject: str | None = None  # the file that has the settings, or would have
    project: str | None = None  # the name that the nearest pyproject.toml gives
    callers: tuple[str, ...] = ()  # the modules that called install()
    exempt: tuple[Name, ...] = ()  # `first_party` as given directly: silent in a block
    call: Call | None = None  # the entry of `calls`, for the block that guards it

    def __init__(self, **values: object) -> None:
        vars(self).update(values)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"options are frozen: use replace({name}=...)")

    @property
    def undoes(self) -> bool:
        """Return whether the mode takes changes out again."""
        return self.mode in ("defend", "revert", "strict")

    @property
    def fails(self) -> bool:
        """Return whether a finding fails the run."""
        return self.mode == "strict" or self.entry_point.is_gate

    def protects(self, logger: str) -> bool:
        """Return whether `protect` makes a logger the application's."""
        return any(name.names(logger) for name in self.protect)

    def replace(self, **values: object) -> Options:
        """Return a copy with some other values."""
        return Options(**{**vars(self), **values})

    def with_lists_of(self, other: Options) -> Options:
        """Return a copy whose lists also hold the entries of another's."""
        lists = {}
        for key in *LISTS, "callers":
            entries = getattr(self, key) + getattr(other, key)
            lists[key] = tuple(dict.fromkeys(entries))
        return self.replace(**lists)

    def inside_block(self, outer: Options) -> Options:
        """Return the options for a block that runs inside another one."""
        # A function in `calls` has install()'s first_party, which exempts nobody here.
        inherited = () if outer.call else outer.exempt
        return self.with_lists_of(outer).replace(exempt=self.exempt + inherited)


def invalid(value: object, source: str, wanted: str) -> ValueError:
    """Return the error for a bad value of an option."""
    return ValueError(f"{source}: {value!r} is not valid; use {wanted}")
