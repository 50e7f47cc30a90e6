"""The rules of blame, as tables.

A stack is written as "app > lib > helper:setup", outermost first. A bare name is an
import, `module:function` a call, `with` a block, and `calls` a function that `calls`
names. After `end`, the last module's code has returned. `ROLES` says whose each module
is. Any other is a library.
"""

import logging
from types import FunctionType, SimpleNamespace

import pytest

from logguard._config.entries import Call, Name
from logguard._config.options import Options
from logguard._guard.blame import rules
from logguard._guard.blame.case import Case
from logguard._guard.blame.whose_logger import whose
from logguard._guard.owners.ownership import Owners, Ownership, Role
from logguard._guard.process import Driver
from logguard._guard.record.origins import CREATED, Origin
from logguard._guard.record.recorder import Recorder
from logguard._guard.watch import logging_settings as settings
from logguard._guard.watch.scopes import Block, Scope
from logguard._guard.watch.setting_types import Change, Holder, Items, Setting

ROLES = {
    "app": Role.APPLICATION,
    "server": Role.LAUNCHER,
    "local": Role.ASSUMED,
    "ddtrace": Role.DELIBERATE,
    "asyncio": Role.STDLIB,
}


class KnownOwners(Owners):
    def of(self, code):
        role = ROLES.get(code.module, Role.GUARDED)
        return Ownership(role, f"is {role.name.lower()}")

    def named_modules(self):
        return {"app"}


class Runner(Driver):
    undoes_allowed = True

    def is_own(self, module):
        return module == "runner"

    def has_set(self, logger, key):
        return True


class Handler:
    """It is no logging.Handler, as logging keeps a list of those."""


class NullHandler:
    pass


class LibHandler:
    __module__ = "lib.handlers"


@pytest.fixture(autouse=True)
def site(project, monkeypatch):
    project.lib("lib", distribution="lib-kit")
    project.lib("sister", distribution="lib-kit")
    project.lib("other")
    monkeypatch.syspath_prepend(project.site)
    monkeypatch.chdir(project.site)  # where the frames' relative paths lead


def frame_of(step, line):
    module, _, function = step.partition(":")
    file = f"{module}/__init__.py"
    return SimpleNamespace(
        module=module,
        function=function or "<module>",
        file=file,
        home=file,
        line=line,
        is_stdlib=ROLES.get(module) is Role.STDLIB,
    )


def stack_of(text, options=None, seen=True, in_handler=False):
    """Each frame's line is its place in the stack, from 1."""
    frames = []
    depths = {}
    for step in text.split(" > "):
        if step == "with":
            block = Block(frames[-1].module, frames[-1].file, None, options)
            depths[block] = len(frames) - 1
        elif step == "end":
            frames.pop()
        elif step == "calls":
            named = options.replace(call=Call("lib:run", "calls"))
            depths[Block("lib", "lib/__init__.py", None, named)] = len(frames)
        else:
            frame = frame_of(step, len(frames) + 1)
            if frame.function == "<module>" and not frame.is_stdlib:
                depths[Scope(frame.module, frame.file, None)] = len(frames)
            frames.append(frame)
    chain = tuple(depths)
    for index, scope in enumerate(chain):
        scope._around = chain[:index]
    return SimpleNamespace(
        chain=chain,
        depths=depths,
        frames=frames,
        seen_by_hook=seen,
        in_handler=in_handler,
    )


def origin_of(text, routines=()):
    stack = stack_of(text)
    scope = stack.chain[-1] if stack.chain else None
    return Origin(scope, stack.frames[::-1], routines, True)


def case_of(
    text,
    change,
    made_by=None,
    driver=Driver,
    preloaded=(),
    seen=True,
    in_handler=False,
    **values,
):
    """`made_by` is the stack that made the handlers, and `values` are options."""
    options = Options(**values)
    owners = KnownOwners(options, driver())
    hooks = SimpleNamespace(preloaded=preloaded)
    recorder = Recorder(hooks, None, SimpleNamespace(driver=owners.driver))
    stack = stack_of(text, options, seen, in_handler)
    if made_by:
        for handler in [*change.added(), *change.removed()] or [change.subject]:
            recorder.origins.of(handler)[CREATED] = origin_of(made_by)
    return Case(stack, change, owners, recorder)


def level(name=None, before=0):
    if name is None:
        return Change(settings.ROOT_LEVEL, logging.Logger("root"), "level", 30, 10)
    setting = settings.HELD_BY[Holder.LOGGER][0]
    return Change(setting, logging.Logger(name), "level", before, 10)


def handlers(before, after, name=None):
    setting = settings.LOGGER_HANDLERS if name else settings.ROOT_HANDLERS
    logger = logging.Logger(name or "root")
    values = [Items.of(members, logger.handlers) for members in (before, after)]
    return Change(setting, logger, "handlers", *values)


def disabling(name):
    setting = settings.LOGGER_DISABLED
    return Change(setting, logging.Logger(name), "disabled", False, True)


def closing(handler):
    return Change(settings.CLOSED, handler, "closed", (lambda: handler,), True)


def factory(module):
    function = FunctionType((lambda: None).__code__, {"__name__": module})
    setting = Setting("record_factory", Holder.MODULE, "factory", "")
    return Change(setting, Handler(), "factory", None, function)


def activation(module):
    setting = Setting("loguru.activation", Holder.MODULE_NAME, "", "")
    setting.library = "loguru"
    return Change(setting, Handler(), module, True, False)


def names(text, *more):
    return (Name(text, None, *more),)


def outcome(decision):
    blame = decision.blame
    if not blame:
        return "kept"
    place = f"{blame.code.module}:{blame.line or '?'}"
    if not blame.acts_at:
        return f"note on {place}"
    end = "the block" if isinstance(blame.acts_at, Block) else blame.acts_at.name
    return f"{place} until {end} ends"


def rows(table):
    return pytest.mark.parametrize("row", table, ids=[row[0] for row in table])


UNSEEN = {"seen": False}
ADDED = {"seen": False, "change": handlers([], [Handler()])}
REMOVED = {"seen": False, "change": handlers([Handler()], [])}
LIB = "lib:1 until lib ends", "lib is guarded"
LIB_SOMEWHERE = "lib:? until lib ends", "lib is guarded"
APP = "kept", "app is application"
IN_BLOCK = "a block guards all that its thread does"
MAYBE_APP = "no hook saw it, and app may have done it"
FROM_APP = "the new value comes from app, the application"

# The situation, the stack, other facts, the outcome, the reason.
# fmt: off
WHO_ANSWERS = [
    ("a library's import", "lib", {}, *LIB),
    ("a helper acts for the import", "lib > other:setup", {}, *LIB),
    ("a nested import", "app > lib > other", {}, "other:3 until lib ends", "other is guarded"),
    ("no hook saw the line", "lib > end", UNSEEN, *LIB_SOMEWHERE),

    ("a handler at work", "lib > other:emit", {"in_handler": True}, "kept", "a handler did it, as it handled a record"),
    ("only found in a handler", "lib > other:emit", {**UNSEEN, "in_handler": True}, *LIB_SOMEWHERE),

    ("a stdlib import", "lib > asyncio", {}, "kept", "a module of the standard library did it, on import"),
    ("only found in a stdlib import", "lib > asyncio", UNSEEN, *LIB_SOMEWHERE),
    ("a stdlib function", "lib > asyncio:run", {}, *LIB),
    ("a stdlib import further out", "asyncio > lib", {}, "lib:2 until lib ends", "lib is guarded"),

    ("a finalizer", "lib > other:__del__", {}, "kept", "a finalizer did it, and the collector runs those anywhere"),
    ("only found in a finalizer", "lib > other:__del__", UNSEEN, *LIB_SOMEWHERE),
    ("an import in a finalizer", "other:__del__ > lib", {}, "lib:2 until lib ends", "lib is guarded"),
    ("under sitecustomize", "sitecustomize > lib", {}, "kept", "sitecustomize runs it, so it is deliberate"),
    ("under usercustomize", "usercustomize > lib", UNSEEN, "kept", "usercustomize runs it, so it is deliberate"),
    ("instrumentation is called", "lib > ddtrace:patch", {}, "kept", "ddtrace did it, and is instrumentation"),
    ("instrumentation's value", "lib", {**UNSEEN, "change": factory("ddtrace")}, "kept", "ddtrace did it, and is instrumentation"),
    ("instrumentation passes a call on", "lib > ddtrace:wrap > other:setup", {}, *LIB),

    ("instrumentation's import", "ddtrace > other:setup", {}, "kept", "ddtrace is deliberate"),
    ("a block in the stdlib", "asyncio:run > with", {}, "kept", "asyncio is stdlib"),
    ("instrumentation imports a library", "ddtrace > lib", {}, "lib:2 until ddtrace ends", "lib is guarded"),

    ("the driver", "lib > runner:capture", {"driver": Runner}, "kept", "runner did it, and runs the guard"),
    ("the driver calls a library", "lib > runner:hook > other:setup", {"driver": Runner}, *LIB),

    ("a named function", "app > calls > lib:run", {}, "lib:2 until the block ends", IN_BLOCK),
    ("it calls back", "app > calls > lib:run > app:setup", {}, *APP),
    ("it imports the application", "calls > lib:run > app", {}, *APP),
    ("and that is found at its end", "calls > lib:run > app > end", UNSEEN, *APP),
    ("it imports a library", "calls > lib:run > other", {}, "other:2 until the block ends", IN_BLOCK),
    ("it adds the application's handler", "calls > lib:run", {**ADDED, "made_by": "app:make"}, "kept", FROM_APP),
    ("the application's own is named", "calls > app:main", {}, *APP),
    ("and that calls a library", "calls > app:main > lib:run", {}, "lib:2 until the block ends", IN_BLOCK),
    ("a server's function is named", "calls > server:run", {}, "server:1 until the block ends", IN_BLOCK),

    ("a call in a block", "app > with > lib:run > other:setup", {}, "other:3 until the block ends", IN_BLOCK),
    ("the application in a block", "app > with", {}, "app:1 until the block ends", IN_BLOCK),
    ("an import in a block", "app > with > lib", {}, "lib:2 until the block ends", IN_BLOCK),
    ("an unseen handler in a block", "app > with", {**ADDED, "made_by": "lib:make"}, "lib:? until the block ends", IN_BLOCK),
    ("the block exempts it", "app > with > lib:run", {"exempt": names("lib")}, "kept", "lib is in the block's first_party"),
    ("the block exempts another", "app > with > lib:run", {"exempt": names("other")}, "lib:2 until the block ends", IN_BLOCK),

    ("the application's import", "app > lib:setup", {}, *APP),
    ("found as that import ends", "app > end", UNSEEN, *APP),
    ("a library imports the application", "lib > app", {}, *APP),
    ("assumed to be the application", "local", {}, "note on local:1", "local is assumed"),

    ("a callback", "lib > app:setup > other:setup", {}, *APP),
    ("a callback in assumed code", "lib > local:setup", {}, "note on local:2", "local is assumed"),
    ("the application only imports", "app:main > lib", {}, "lib:2 until lib ends", "lib is guarded"),
    ("found in a callback", "lib > app:setup", UNSEEN, "kept", MAYBE_APP),
    ("the user's handler went", "lib > app:setup", {**REMOVED, "made_by": "app"}, "note on lib:1", MAYBE_APP),
    ("an old handler went", "lib > app:setup", REMOVED, "note on lib:1", MAYBE_APP),
    ("a library's handler went", "lib > app:setup", {**REMOVED, "made_by": "other"}, "kept", MAYBE_APP),
    ("a NullHandler went", "lib > app:setup", {**UNSEEN, "change": handlers([NullHandler()], [])}, "kept", MAYBE_APP),

    ("the application's new handler", "lib", {**ADDED, "made_by": "app:make"}, "kept", FROM_APP),
    ("the application's function", "lib", {**UNSEEN, "change": factory("app")}, "kept", FROM_APP),
    ("a library's new handler", "lib", {**ADDED, "made_by": "other:make"}, *LIB_SOMEWHERE),
    ("a hook saw who set that function", "lib", {"change": factory("app")}, *LIB),
]
# fmt: on


def answer(row):
    _, stack, facts, *_ = row
    decision = rules.who_answers(case_of(stack, **{"change": level(), **facts}))
    return outcome(decision), decision.reason


@rows(WHO_ANSWERS)
def test_who_answers(row):
    assert answer(row) == row[3:]


@pytest.mark.parametrize("rule", rules._RULES, ids=lambda rule: rule.__name__)
def test_some_row_has_another_outcome_without_the_rule(rule, monkeypatch):
    before = [answer(row)[0] for row in WHO_ANSWERS]
    others = [other for other in rules._RULES if other is not rule]
    monkeypatch.setattr(rules, "_RULES", others)
    assert [answer(row)[0] for row in WHO_ANSWERS] != before


ALLOWED = {"allow": names("lib")}
LOGURU = {"change": activation("other")}
GLOBAL = "lib:1 until lib ends", "lib is guarded, and the setting is global"

# fmt: off
JUDGE = [
    ("nobody answers", "app", {}, *APP),
    ("a finding", "lib", {}, *GLOBAL),
    ("its own logger", "lib", {"change": level("lib")}, "kept", "the logger is named after the package"),
    ("allowed", "lib", ALLOWED, "kept", 'it is allowed by "lib"'),
    ("another is allowed", "lib", {"allow": names("other")}, *GLOBAL),
    ("that setting is allowed", "lib", {"allow": names("lib", "root.level", "root")}, "kept", 'it is allowed by "lib:root.level:root"'),
    ("another setting is allowed", "lib", {"allow": names("lib", "root.handlers")}, *GLOBAL),
    ("another target is allowed", "lib", {"allow": names("lib", "root.level", "x")}, *GLOBAL),
    ("the driver undoes what is allowed", "lib", {**ALLOWED, "driver": Runner}, *GLOBAL),
    ("but not if it is unwatched", "lib", {**ALLOWED, **LOGURU, "driver": Runner}, "kept", 'it is allowed by "lib"'),
    ("unwatched, by a library", "lib", LOGURU, *GLOBAL),
    ("unwatched, by assumed code", "local", LOGURU, "kept", "local is assumed"),
    ("watched, by assumed code", "local", {**LOGURU, "watch": ("loguru",)}, "note on local:1", "local is assumed, and the setting is global"),
]
# fmt: on


def write_of(case, origin=None):
    return case.recorder.pending.add(case.change, origin, case.stack)


@rows(JUDGE)
def test_judge(row):
    _, stack, facts, *expected = row
    case = case_of(stack, **{"change": level(), **facts})
    decision = rules.judge(case, write_of(case))
    assert [outcome(decision), decision.reason] == expected
    assert bool(decision.allowed_by) == decision.reason.startswith("it is allowed")


OWN_LOGGER = False, "the logger is named after the package"
OVERWRITES = True, "it overwrites a value that someone else had set"
NAMESAKE = True, "the logger is named after someone else"
UNCLAIMED = False, "nobody else has named or configured the logger"
CONFIGURED = True, "someone else had configured the logger"
OWN_HANDLER = False, "the handler is the package's own"
FOREIGN_HANDLER = True, "the handler is someone else's"
USERS = Handler()
OLD = {"preloaded": ["lib"]}
DICT_CONFIG = {"routines": ("_handle_existing_loggers",)}

# The situation, lib's change on import, other facts, whether it is foreign, the reason.
# `before` set the value before that import and `during` in it. `via` is what lib called.
# `on` are the loggers that have the handler.
# fmt: off
WHOSE = [
    ("its own name in loguru", activation("lib.db"), {}, False, "the name is the package's own"),
    ("another name in loguru", activation("library"), {}, True, "the setting is global"),

    ("its own logger", level("lib.db"), {}, *OWN_LOGGER),
    ("in capitals", level("LIB"), {}, *OWN_LOGGER),
    ("its distribution's logger", level("lib_kit.db"), {}, *OWN_LOGGER),
    ("protected", level("lib.db"), {"protect": names("lib")}, True, "the logger is named in protect"),
    ("another is protected", level("lib"), {"protect": names("lib.db")}, *OWN_LOGGER),
    ("the application's level", level("lib", 40), {"before": "app"}, *OVERWRITES),
    ("a default set on purpose", level("lib"), {"before": "app"}, *OVERWRITES),
    ("disabled is not set on purpose", disabling("lib"), {"before": "app"}, *OWN_LOGGER),
    ("the driver's level", level("lib", 40), {"before": "app", "driver": Runner}, *OWN_LOGGER),
    ("its own earlier level", level("lib", 40), {"before": "lib"}, *OWN_LOGGER),
    ("a level that it was asked for", level("lib", 40), {"before": "app > lib:set_verbosity"}, *OVERWRITES),
    ("one that a library asked for", level("lib", 40), {"before": "other > lib:set_verbosity"}, *OWN_LOGGER),
    ("one asked for outside any import", level("lib", 40), {"before": "app:main > lib:set_verbosity"}, *OVERWRITES),
    ("an earlier import's level", level("lib", 40), {"before": "other"}, *OVERWRITES),
    ("a level from the same import", level("lib", 40), {"during": "other"}, *OWN_LOGGER),
    ("a callback's level", level("lib", 40), {"during": "other > app:setup"}, *OVERWRITES),
    ("a level older than the guard", level("lib", 40), {}, *OVERWRITES),
    ("and so is the package", level("lib", 40), OLD, *OWN_LOGGER),
    ("it removes the user's handler", handlers([Handler()], [], "lib"), {"made_by": "app"}, *OVERWRITES),
    ("it adds a handler to the user's", handlers([USERS], [USERS, Handler()], "lib"), {}, *OWN_LOGGER),

    ("disable_existing_loggers", disabling("Audit Trail"), DICT_CONFIG, True, "it is the work of disable_existing_loggers"),
    ("disabled by hand", disabling("Audit Trail"), {}, *UNCLAIMED),
    ("dictConfig resets a level", level("Audit Trail"), DICT_CONFIG, *UNCLAIMED),
    ("the namesake sets it up", level("other"), {"via": "other:setup"}, False, "the library that the logger is named after set it up"),
    ("the namesake overwrites", level("other", 40), {"via": "other:setup", "before": "app"}, *NAMESAKE),
    ("another library's logger", level("other.db"), {}, *NAMESAKE),
    ("a logger of the stdlib", level("asyncio"), {}, *NAMESAKE),
    ("the application's logger", level("app.db"), {}, *NAMESAKE),
    ("a first_party logger", level("billing"), {"first_party": names("billing")}, *NAMESAKE),
    ("a package of its distribution", level("sister"), {}, *UNCLAIMED),
    ("a stdlib module that has no logger", level("json"), {}, *UNCLAIMED),
    ("nobody's name", level("Audit Trail"), {}, *UNCLAIMED),
    ("which the application set up", level("Audit Trail", 40), {"before": "app"}, *CONFIGURED),
    ("which it set up itself", level("Audit Trail", 40), {"before": "lib"}, *UNCLAIMED),

    ("a handler that it made", closing(Handler()), {"made_by": "lib"}, *OWN_HANDLER),
    ("the application's handler", closing(Handler()), {"made_by": "app"}, *FOREIGN_HANDLER),
    ("even one of its class", closing(LibHandler()), {"made_by": "app"}, *FOREIGN_HANDLER),
    ("an old handler of its class", closing(LibHandler()), {}, *OWN_HANDLER),
    ("an old handler on its logger", closing(Handler()), {**OLD, "on": ["lib"]}, *OWN_HANDLER),
    ("but the package is new", closing(Handler()), {"on": ["lib"]}, *FOREIGN_HANDLER),
    ("an old handler on root too", closing(Handler()), {**OLD, "on": ["lib", "root"]}, *FOREIGN_HANDLER),
    ("an old handler on no logger", closing(Handler()), OLD, *FOREIGN_HANDLER),
]
# fmt: on


def verdict_on(change, before=None, during=None, via="lib", routines=(), **facts):
    earlier = before and origin_of(before)
    case = case_of("lib", change, **facts)
    earlier = origin_of(during) if during else earlier
    if earlier:
        case.origins.of(change.subject)[change.key] = earlier
    write = write_of(case, origin_of(via, routines))
    return whose(write, case.suspect, case)


@rows(WHOSE)
def test_whose(row, monkeypatch):
    _, change, facts, *expected = row
    facts = dict(facts)
    holders = facts.pop("on", [])
    tree = [SimpleNamespace(name=name, handlers=[change.subject]) for name in holders]
    monkeypatch.setattr("logguard._guard.blame.whose_logger.loggers", lambda: tree)
    assert list(verdict_on(change, **facts)) == expected


def test_a_change_after_a_finding_is_one_even_on_its_own_logger():
    case = case_of("lib", level("lib"))
    write_of(case).decide(case.suspect)
    verdict = whose(write_of(case), case.suspect, case)
    assert verdict == (True, "an earlier change to it is a finding")
