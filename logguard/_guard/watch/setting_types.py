"""The types of setting. Each reads, compares, describes and restores its values."""

from __future__ import annotations

from operator import is_

from ..._base.frames import MISSING, peek

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from ..._findings import Finding

    Reading = dict[Any, Any]  # the values of one setting of one object, by key

_SHOWN_AT_EACH_END = 20  # of a long list


class Holder:
    """Who holds a setting. The rules ask different questions about each."""

    ROOT = "the root logger"
    LOGGER = "a named logger"
    HANDLER = "a handler"
    MANAGER = "the manager"
    MODULE = "the logging module"
    NAMESPACE = "the logging module or one of its classes"
    LIBRARY = "another logging library"
    MODULE_NAME = "another logging library, for the module that the key names"


class Change:
    """One value of one object went from `before` to `after`."""

    __slots__ = ("_is_append", "after", "before", "key", "setting", "subject")

    def __init__(
        self, setting: Setting, subject: Any, key: Any, before: Any, after: Any
    ) -> None:
        self.setting = setting
        self.subject = subject
        self.key = key
        self.before = before
        self.after = after
        self._is_append: bool | None = None

    def value_id(self) -> tuple[int, Setting, object]:
        """Return a key that all changes to the same value share."""
        return id(self.subject), self.setting, self.key

    def target(self) -> str:
        """Return which logger, handler or attribute was changed."""
        return self.setting.target(self.subject, self.key)

    def added(self) -> list[Any]:
        """Return the members that came, if the value is a list."""
        return self._only_in(self.after, self.before)

    def removed(self) -> list[Any]:
        """Return the members that went, if the value is a list."""
        return self._only_in(self.before, self.after)

    def is_append(self) -> bool:
        """Return whether a list has only got one new member, at its end."""
        if self._is_append is None:  # each replay asks again
            self._is_append = (
                self.before.home is self.after.home
                and len(self.added()) == 1
                and self.setting.same(self.before, self.after[:-1])
            )
        return self._is_append

    def _only_in(self, value: Any, other: Any) -> list[Any]:
        members = self.setting.members(value)
        return without(members, self.setting.members(other)) if members else []


class Setting:
    """One watched setting. In this base class, each attribute holds a single value.

    `attributes` and `mutators` are names, with spaces between them.
    `effect` tells the user what a change does, and may use {after} and {target}.
    `mutators` are the functions that change it other than by an assignment.
    `default` is how its value is shown in a new interpreter.
    `target` names it in a finding, where its holder or attribute would not.
    `never_undone` is an attribute that stays, as the package may depend on it.
    """

    library = ""  # its name in `watch`, for a setting that is not logging's
    replaces_whole = True  # whether a write leaves nothing of the earlier value
    shares_members = True  # whether others may still use a member that is taken out

    def __init__(
        self,
        name: str,
        holder: str,
        attributes: str,
        effect: str,
        *,
        mutators: str = "",
        default: str = "",
        target: str = "",
        never_undone: str = "",
    ) -> None:
        self.name = name
        self.holder = holder
        self.attributes = attributes.split()
        self.effect = effect
        self.mutators = mutators.split()
        self.default = default
        self.fixed_target = target
        self.never_undone = never_undone

    # Reading and comparing.

    def read(self, subject: Any) -> Reading:
        """Return the values that an object has now."""
        return {name: peek(subject, name) for name in self.attributes}

    def containers(self, subject: Any) -> Iterable[object]:
        """Return the lists and dicts behind `read()`, which change unannounced."""
        return ()

    def is_surely_unchanged(self, subject: Any, reading: Reading) -> bool:
        """Return True if a quick look shows that a reading still holds."""
        return False

    def members(self, value: Any) -> Iterable[Any]:
        """Return the parts of a value that are added and removed one by one."""
        return ()

    def same(self, first: Any, second: Any) -> bool:
        """Compare by identity: a replacement may be made to compare equal."""
        if first is second:
            return True
        are_plain = isinstance(first, (int, str)) and isinstance(second, (int, str))
        return are_plain and bool(first == second)

    def diff(self, subject: Any, then: Reading, now: Reading) -> list[Change]:
        """Return the changes that lead from one reading to another."""
        if len(then) == len(now) and all(map(is_, then.values(), now.values())):
            return []
        changes = []
        for key in {**then, **now}:
            before = then.get(key, MISSING)
            after = now.get(key, MISSING)
            if before is not after and not self.same(before, after):
                changes.append(Change(self, subject, key, before, after))
        return changes

    def counts(self, change: Change) -> bool:
        """Return whether a change can be a finding, whoever made it."""
        return True

    # Restoring.

    def stays(self, change: Change) -> bool:
        """Return whether a change is only reported, since undoing it would do harm."""
        return bool(self.never_undone and change.key == self.never_undone)

    def apply(self, value: Any, change: Change) -> Any:
        """Return what a change would have made of another starting value."""
        return change.after

    def replay(self, value: Any, changes: list[Change]) -> Any:
        """Return what `apply()` makes of a value, with one change after another."""
        return changes[-1].after if changes else value

    def write(self, subject: Any, key: Any, value: Any) -> None:
        """Give an object a value that `read()` or `apply()` returned."""
        if value is MISSING:
            delattr(subject, key)
        else:
            setattr(subject, key, value)

    def let_go(self, member: Any) -> None:
        """Flush or stop a handler or a sink that has been taken out for good."""

    def refresh(self) -> None:
        """Make written values take effect."""

    # Describing.

    def target(self, subject: Any, key: Any) -> str:
        """Return which logger, handler or attribute is meant."""
        if self.fixed_target:
            return self.fixed_target
        if self.holder == Holder.ROOT:
            return "root"
        if self.holder == Holder.LOGGER:
            return str(subject.name)
        if self.holder == Holder.HANDLER:
            return Setting.show(self, subject)
        return str(key)

    def show(self, value: Any) -> str:
        """Return a value as text."""
        from ..._base.words import describe

        return "(not set)" if value is MISSING else describe(value)

    def consequence(self, finding: Finding) -> str:
        """Return what a finding does to the user's logs."""
        return self.effect.format_map(vars(finding))


class Flag(Setting):
    """A switch, with one effect when it is turned on and another when it is off."""

    def __init__(
        self, name: str, holder: str, attribute: str, on: str, off: str, **more: str
    ) -> None:
        super().__init__(name, holder, attribute, on, **more)
        self._off = off

    def same(self, first: Any, second: Any) -> bool:
        return bool(first) == bool(second)

    def show(self, value: Any) -> str:
        return str(bool(value))

    def consequence(self, finding: Finding) -> str:
        effect = self._off if finding.after == "False" else self.effect
        return effect.format_map(vars(finding))


class Items(tuple["Any", ...]):
    """The members of a list at one moment. `home` is the list itself.

    Other loggers may share that list, so an undo writes into it.
    """

    home: Any

    @classmethod
    def of(cls, members: Iterable[Any], home: Any) -> Items:
        """Return these members, as kept in `home`."""
        items = cls(members)
        items.home = home
        return items


class Members(Setting):
    """An attribute that holds a list, which is undone member by member."""

    replaces_whole = False

    def read(self, subject: Any) -> Reading:
        key = self.attributes[0]
        home = peek(subject, key)
        if not isinstance(home, (list, tuple)):
            home = []
        return {key: Items.of(home[:], home)}

    def containers(self, subject: Any) -> Iterable[object]:
        return [peek(subject, self.attributes[0])]

    def members(self, value: Items) -> Iterable[Any]:
        return value

    def same(self, first: Items, second: Items) -> bool:
        return len(first) == len(second) and all(map(is_, first, second))

    def apply(self, value: Items, change: Change) -> Items:
        has_new_list = change.before.home is not change.after.home
        home = change.after.home if has_new_list else value.home
        if self.same(value, change.before):
            return Items.of(change.after, home)
        kept = without(value, change.removed())
        return Items.of(kept + without(change.added(), kept), home)

    def replay(self, value: Items, changes: list[Change]) -> Items:
        # Hundreds of coroutines may each have appended a handler, so an append must not
        # go through the whole list.
        members, ids, home = list(value), set(map(id, value)), value.home
        for change in changes:
            if not change.is_append():
                value = self.apply(Items.of(members, home), change)
                members, ids, home = list(value), set(map(id, value)), value.home
            elif id(change.after[-1]) not in ids:
                members.append(change.after[-1])
                ids.add(id(change.after[-1]))
        return Items.of(members, home)

    def write(self, subject: Any, key: Any, value: Items) -> None:
        home = value.home if isinstance(value.home, list) else []
        home[:] = value
        setattr(subject, key, home)

    def show(self, value: Items) -> str:
        from ..._base.words import describe

        if len(value) <= 2 * _SHOWN_AT_EACH_END:
            return f"[{', '.join(map(describe, value))}]"
        first = map(describe, value[:_SHOWN_AT_EACH_END])
        last = map(describe, value[-_SHOWN_AT_EACH_END:])
        rest = f"({len(value) - 2 * _SHOWN_AT_EACH_END} more)"
        return f"[{', '.join([*first, rest, *last])}]"

    def only_adds(self, finding: Finding) -> bool:
        """Return whether a finding's list has lost no member."""
        earlier_members = finding.before.removesuffix("]") + ", "
        return finding.before == "[]" or finding.after.startswith(earlier_members)


def handlers_of(logger: object) -> list[Any]:
    """Return a copy of a logger's handlers. A deque or a mock there counts as empty."""
    handlers = getattr(logger, "handlers", None)  # a logger may be a proxy
    return [*handlers[:]] if isinstance(handlers, (list, tuple)) else []


def is_null(handler: object) -> bool:
    """Return whether a handler is a NullHandler. Many libraries have their own."""
    return type(handler).__name__.lstrip("_") == "NullHandler"


def without(items: Iterable[Any], others: Iterable[Any]) -> list[Any]:
    """Return the items that are not among the others, by identity."""
    ids = set(map(id, others))
    return [item for item in items if id(item) not in ids]


def holds(items: Iterable[Any], member: object) -> bool:
    """Return whether the member is among the items, by identity."""
    return id(member) in map(id, items)
