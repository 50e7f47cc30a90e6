"""The history of a value. A list is written as a string, with a letter for each member."""

import logging
import random
from functools import reduce
from sys import intern
from types import SimpleNamespace

import pytest

from logguard._guard.record.history import PendingChanges, State
from logguard._guard.record.origins import Origin, Origins
from logguard._guard.watch.setting_types import Change, Holder, Items, Members, Setting

LEVEL = Setting("level", Holder.LOGGER, "level", "")
LIST = Members("handlers", Holder.LOGGER, "handlers", "")
STACK = object()
LIB = SimpleNamespace(line=1, acts_at="lib")
LIB_AGAIN = SimpleNamespace(line=2, acts_at="lib")
OTHER = SimpleNamespace(line=1, acts_at="other")
APP = None


class Record:
    def __init__(self):
        self.logger = logging.Logger("x")
        self.origins = Origins()
        self.pending = PendingChanges(self.origins)

    def items(self, letters):
        # Members are compared by identity.
        return Items.of(map(intern, letters), self.logger.handlers)

    def change(self, before, after):
        if isinstance(before, int):
            return Change(LEVEL, self.logger, "level", before, after)
        values = self.items(before), self.items(after)
        return Change(LIST, self.logger, "handlers", *values)

    def unjudged(self, before, after):
        return self.pending.add(self.change(before, after), new_origin(), STACK)

    def write(self, before, after, blame):
        write = self.unjudged(before, after)
        self.pending.decide(write, blame)
        return write

    def writes(self):
        changes = [write.change for write in self.pending.writes()]
        return [(plain(change.before), plain(change.after)) for change in changes]


def new_origin():
    return Origin(None, [], (), True)


def plain(value):
    return value if isinstance(value, int) else "".join(value)


@pytest.fixture
def record():
    return Record()


# The writes that are made, and those that the history then holds.
# fmt: off
SHORTENED = {
    "a kept write alone": ([(30, 10, APP)], []),
    "a kept level ends earlier ones": ([(30, 10, LIB), (10, 20, APP)], []),
    "a kept member ends nothing": ([("", "a", LIB), ("a", "ab", APP)], [("", "a"), ("a", "ab")]),
    "a level is restored": ([(30, 10, LIB), (10, 30, LIB_AGAIN)], []),
    "a list is restored": ([("u", "", LIB), ("", "a", LIB_AGAIN), ("a", "u", LIB)], []),
    "only the loop goes": ([(30, 20, OTHER), (20, 10, LIB), (10, 20, LIB)], [(30, 20)]),
    "restored by another import": ([(30, 10, LIB), (10, 30, OTHER)], [(30, 10), (10, 30)]),
    "restored after another's write": ([(30, 10, LIB), (10, 20, OTHER), (20, 30, LIB)], [(30, 10), (10, 20), (20, 30)]),
    "one line repeats a level": ([(30, 10, LIB), (10, 20, LIB), (20, 40, LIB)], [(30, 40)]),
    "one line adds two members": ([("", "a", LIB), ("a", "ab", LIB)], [("", "ab")]),
    "two lines are no repeat": ([(30, 10, LIB), (10, 20, LIB_AGAIN)], [(30, 10), (10, 20)]),
}
# fmt: on


@pytest.mark.parametrize(("made", "left"), SHORTENED.values(), ids=list(SHORTENED))
def test_a_history_holds_only_what_matters(record, made, left):
    for write in made:
        record.write(*write)
    assert record.writes() == left
    assert bool(record.pending.histories) == bool(left)
    assert record.pending.unjudged == []


def test_a_level_is_replayed_with_and_without_a_write(record):
    first = record.write(30, 10, LIB)
    second = record.write(10, 20, OTHER)
    assert first.history.replay([first, second]) == 20
    assert first.history.replay([first]) == 10
    assert first.history.replay([]) == 30


def test_a_list_is_replayed_with_and_without_a_write(record):
    first = record.write("u", "a", LIB)
    second = record.write("a", "ab", APP)
    assert plain(first.history.replay([first, second])) == "ab"
    assert plain(first.history.replay([second])) == "ub"
    assert plain(first.history.replay([])) == "u"


def test_a_member_is_lost_only_if_an_undo_would_bring_it_back(record):
    history = record.write("uvw", "vwa", LIB).history
    record.write("vwa", "wa", APP)
    record.write("wa", "w", OTHER)
    assert list(filter(history.has_lost, record.items("uvwaz"))) == ["u"]


def test_a_level_loses_no_member(record):
    assert not record.write(30, 10, LIB).history.has_lost(30)


def test_an_unseen_edit_of_a_list_becomes_a_kept_write(record):
    history = record.write("", "a", LIB).history
    record.write("ab", "abc", OTHER)
    assert record.writes() == [("", "a"), ("a", "ab"), ("ab", "abc")]
    assert history.writes[1].state is State.KEPT


def test_catching_up_tells_a_new_list_from_the_same_one(record):
    history = record.write("", "a", LIB).history
    history.catch_up(record.items("a"))
    assert len(history.writes) == 1
    new_list = ["a"]
    history.catch_up(Items.of(new_list, new_list))
    assert history.replay(history.writes[1:]).home is new_list


def test_a_level_does_not_catch_up(record):
    record.write(30, 10, LIB).history.catch_up(20)
    assert record.writes() == [(30, 10)]


def test_a_suspended_write_is_not_erased(record):
    record.write(30, 10, LIB).state = State.SUSPENDED
    record.write(10, 30, LIB)
    assert record.writes() == [(30, 10), (10, 30)]


def test_kept_writes_fold_into_the_base_up_to_the_first_blamed_one(record):
    first = record.unjudged("", "a")
    second = record.write("a", "ab", LIB)
    third = record.write("ab", "abc", APP)
    assert record.pending.unjudged == [first]
    record.pending.decide(first, APP)
    assert plain(first.history.base) == "a"
    assert first.history.writes == [second, third]
    assert record.origins.find(record.logger, "handlers", "a") is first.origin
    assert record.origins.find(record.logger, "handlers", "c") is None


@pytest.mark.parametrize("has_history", [False, True])
def test_a_kept_level_leaves_only_its_origin(record, has_history):
    if has_history:
        record.write(30, 10, LIB)
    origin = new_origin()
    record.pending.add_kept(record.change(10, 20), origin)
    assert record.pending.histories == {}
    assert record.origins.find(record.logger, "level") is origin


def random_edit(chance, before):
    members = list(before)
    letter = chance.choice("abcdef")
    edits = [
        [*members, letter],
        [*members, letter],
        [letter, *members],
        [member for member in members if member != letter],
        chance.sample(members, len(members)),
        chance.sample("abcdef", chance.randrange(3)),
    ]
    home = [] if chance.random() < 0.1 else before.home
    after = Items.of(chance.choice(edits), home)
    return Change(LIST, None, "handlers", before, after)


def test_replaying_a_list_is_applying_one_change_at_a_time():
    for seed in range(500):
        chance = random.Random(seed)
        base = Items.of(chance.sample("abcdef", chance.randrange(3)), [])
        changes = [random_edit(chance, base)]
        for _ in range(8):
            changes.append(random_edit(chance, changes[-1].after))
        chosen = [change for change in changes if chance.random() < 0.7]
        expected = reduce(LIST.apply, chosen, base)
        replayed = LIST.replay(base, chosen)
        assert replayed == expected, seed
        assert replayed.home is expected.home, seed
