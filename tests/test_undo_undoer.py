"""The undoer, on a logger outside the tree. Each handler or filter is a letter."""

import logging
from sys import intern

import pytest

from logguard._config.options import Options
from logguard._guard.blame.case import Blame
from logguard._guard.owners.packages import Code
from logguard._guard.record.history import PendingChanges
from logguard._guard.record.origins import Origin, Origins
from logguard._guard.undo.undoer import Undoer
from logguard._guard.watch.logging_settings import Filters
from logguard._guard.watch.scopes import Scope
from logguard._guard.watch.setting_types import Holder, Members, Setting

IMPORT = Scope("lib", None, None)
OUTER = Scope("outer", None, None)
STACK = object()
APP = None


def blame(module="lib", line=1, mode="revert", scope=IMPORT):
    return Blame(Code(module, None), module, line, Options(mode=mode), scope)


LIB = blame()
LIB_AGAIN = blame(line=2)
OTHER = blame("other")
STAYS = LIB._replace(stays=True)
WARNED = blame(mode="warn")
LATER = blame("outer", scope=OUTER)


class World:
    def __init__(self):
        self.logger = logging.Logger("x", 30)
        self.logger.handlers.append("u")
        self.logger.filters.append("u")
        self.settings = {
            "level": Setting("level", Holder.LOGGER, "level", ""),
            "handlers": Members("handlers", Holder.LOGGER, "handlers", ""),
            "filters": Filters("filters", Holder.LOGGER, "filters", ""),
        }
        self.let_go = []
        self.settings["handlers"].let_go = self.let_go.append
        self.accepted = []
        self.detached = {}
        self.pending = PendingChanges(Origins())
        self.undoer = Undoer(self.pending, self.accept, self.detached)

    def accept(self, subject, setting):
        self.accepted.append((subject, setting.name))

    def set(self, key, value, blame):
        setting = self.settings[key]
        before = setting.read(self.logger)
        if key == "level":
            self.logger.level = value
        else:
            getattr(self.logger, key)[:] = map(intern, value)  # compared by identity
        for change in setting.diff(self.logger, before, setting.read(self.logger)):
            write = self.pending.add(change, Origin(None, [], (), True), STACK)
            self.pending.decide(write, STAYS if setting.stays(change) else blame)

    def get(self, key):
        value = getattr(self.logger, key)
        return value if key == "level" else "".join(value)

    def settle(self, scope=IMPORT, passed_on=None):
        lasting = self.undoer.settle(scope, passed_on or {})
        return [(one.blame, one.reverted) for one in lasting]

    def suspend(self):
        return self.undoer.suspend(lambda write: write.acts_at is IMPORT)


@pytest.fixture
def world():
    return World()


# The setting, its writes, its value at the end, and who is reported, reverted or not.
# The level starts as 30, and each list as "u".
# fmt: off
SETTLED = {
    "a level is undone": ("level", [(10, LIB)], 30, [(LIB, True)]),
    "the application's level stays": ("level", [(10, LIB), (20, APP)], 20, []),
    "back to the application's level": ("level", [(20, APP), (10, LIB)], 20, [(LIB, True)]),
    "a removed handler is back": ("handlers", [("", LIB)], "u", [(LIB, True)]),
    "the application's addition stays": ("handlers", [("a", LIB), ("ab", APP)], "ub", [(LIB, True)]),
    "the application's removal stays": ("handlers", [("ua", LIB), ("a", APP)], "", [(LIB, True)]),
    "warn keeps a level": ("level", [(10, WARNED)], 10, [(WARNED, False)]),
    "warn keeps a handler": ("handlers", [("a", WARNED)], "a", [(WARNED, False)]),
    "an added filter stays": ("filters", [("ua", LIB)], "ua", [(STAYS, False)]),
    "but a removed one is back": ("filters", [("a", LIB)], "ua", [(LIB, True), (STAYS, False)]),
    "a part is cleaned up": ("handlers", [("ua", LIB), ("uab", LIB_AGAIN), ("ub", blame(line=3))], "u", [(LIB_AGAIN, True)]),
    "all is cleaned up": ("handlers", [("ua", LIB), ("uab", APP), ("ub", LIB_AGAIN)], "ub", []),
    "handlers are only reordered": ("handlers", [("ub", APP), ("bu", LIB)], "ub", [(LIB, True)]),
    "two offenders set a level": ("level", [(10, LIB), (20, OTHER)], 30, [(LIB, True), (OTHER, True)]),
    "one replaces another's handler": ("handlers", [("ua", LIB), ("ub", OTHER)], "u", [(LIB, True), (OTHER, True)]),
    "one replaces its own handler": ("handlers", [("ua", LIB), ("ub", LIB_AGAIN)], "u", [(LIB_AGAIN, True)]),
}
# fmt: on


@pytest.mark.parametrize("row", SETTLED.values(), ids=list(SETTLED))
def test_settle(world, row):
    key, writes, value, reported = row
    for write in writes:
        world.set(key, *write)
    assert world.settle() == reported
    assert world.get(key) == value
    assert world.pending.histories == {}


def test_changes_are_reported_oldest_first_across_settings(world):
    world.set("level", 10, LIB)
    world.set("handlers", "ua", LIB_AGAIN)
    world.set("level", 20, OTHER)
    assert world.settle() == [(LIB, True), (LIB_AGAIN, True), (OTHER, True)]


def test_another_scopes_write_waits_for_that_scope(world):
    world.set("handlers", "ua", LATER)
    world.set("handlers", "uab", LIB)
    assert world.settle() == [(LIB, True)]
    assert world.get("handlers") == "ua"
    assert world.settle(OUTER) == [(LATER, True)]
    assert world.get("handlers") == "u"


def test_a_write_that_is_passed_on_is_undone_by_the_outer_guard(world):
    world.set("level", 10, WARNED)
    (write,) = world.pending.blamed_under(IMPORT)
    assert world.settle(passed_on={write: LATER}) == [(WARNED, False)]
    assert world.get("level") == 10
    assert world.settle(OUTER) == [(LATER, True)]
    assert world.get("level") == 30


def test_an_undo_writes_into_the_same_list_and_keeps_an_unseen_edit(world):
    shared = world.logger.handlers
    world.set("handlers", "ua", LIB)
    shared.append("b")
    world.settle()
    assert world.logger.handlers is shared
    assert shared == ["u", "b"]
    assert world.accepted == [(world.logger, "handlers")]


def test_only_the_last_handler_of_a_repeated_call_is_kept_open(world):
    for handlers in "ua", "ub", "uc":
        world.set("handlers", handlers, LIB)
        world.settle()
    assert list(world.detached.values()) == [["c"]]
    assert world.let_go == ["a", "b"]


# The setting, its writes before and during a suspension, and its value during and after.
# fmt: off
SUSPENDED = {
    "a level": ("level", [(10, LIB)], [], 30, 10),
    "a level that is overwritten": ("level", [(10, LIB)], [(20, APP)], 20, 20),
    "a handler": ("handlers", [("a", LIB)], [], "u", "a"),
    "a handler, and one is added": ("handlers", [("ua", LIB)], [("ub", APP)], "ub", "uab"),
    "not one that is not chosen": ("handlers", [("ua", LATER), ("uab", LIB)], [], "ua", "uab"),
    "not under warn": ("level", [(10, WARNED)], [], 10, 10),
    "not a filter that stays": ("filters", [("ua", LIB)], [], "ua", "ua"),
}
# fmt: on


@pytest.mark.parametrize("row", SUSPENDED.values(), ids=list(SUSPENDED))
def test_suspend_and_resume(world, row):
    key, before, meanwhile, during, after = row
    for write in before:
        world.set(key, *write)
    resume = world.suspend()
    for write in meanwhile:
        world.set(key, *write)
    assert world.get(key) == during
    resume()
    assert world.get(key) == after


def test_an_inner_suspension_does_not_end_the_outer(world):
    world.set("level", 10, LIB)
    outer = world.suspend()
    world.suspend()()
    assert world.get("level") == 30
    outer()
    assert world.get("level") == 10


def test_a_write_that_was_settled_meanwhile_is_not_resumed(world):
    world.set("level", 10, LIB)
    resume = world.suspend()
    assert world.settle() == [(LIB, True)]
    world.set("level", 20, APP)
    resume()
    assert world.get("level") == 20
