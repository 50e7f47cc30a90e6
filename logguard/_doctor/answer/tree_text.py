"""The logger tree as text, and as the JSON of `doctor`."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.grouping import grouped
from .. import model
from ..model import Logger, Setter, Tree
from .problem import where

_MOST_INDENT = 6
_MOST_ALIKE = 3  # loggers that the same lines have set up, before the rest is counted


def entries(tree: Tree) -> dict[str, list[str]]:
    """Return the lines of each configured logger by its name, root first."""
    root, *others = tree["loggers"]
    found = {root["name"]: list(_settings(tree, root)) or ["nothing is set"]}
    if tree["disable"]:
        level = model.level_name(tree, tree["disable"])
        found[root["name"]].append(
            _credited(f"logging.disable({level})", tree["disable_set"])
        )
    for logger in sorted(others, key=lambda logger: logger["name"].split(".")):
        lines = list(_settings(tree, logger))
        if lines:
            found[logger["name"]] = lines
    return found


def render(loggers: dict[str, list[str]], most_lines: int) -> list[str]:
    """Return entries as an indented list, shortened to about so many lines."""
    alike = grouped(loggers, lambda name: tuple(loggers[name]))
    lines: list[str] = []
    left_out = 0
    for name, settings in loggers.items():
        names = alike[tuple(settings)]
        is_folded = len(names) > _MOST_ALIKE
        if is_folded and name != names[0]:
            continue
        if len(lines) >= most_lines:
            left_out += len(names) if is_folded else 1
            continue
        lines.append(
            f"  {name}, and {len(names) - 1} more alike" if is_folded else f"  {name}"
        )
        lines += [f"    {setting}" for setting in settings[:most_lines]]
    if left_out:
        lines.append(f"  and {left_out} more loggers, which --json lists")
    return lines


def to_json(tree: Tree) -> list[dict[str, object]]:
    """Return the configured loggers in the form that docs/cli.md gives."""
    names = entries(tree)
    return [
        {
            "name": logger["name"],
            "level": logger["level"],
            "level_at": places_of(logger["level_set"]),
            "propagate": logger["propagate"],
            "disabled": logger["disabled"],
            "filters": _filters_json(logger["filters"]),
            "handlers": [
                _handler_json(tree, attachment) for attachment in logger["handlers"]
            ],
        }
        for logger in tree["loggers"]
        if logger["name"] in names
    ]


def _settings(tree: Tree, logger: Logger) -> Iterator[str]:
    is_default = (
        logger["parent"] is None and not logger["level_set"] and logger["level"] == 30
    )
    if logger["level"] and not is_default:
        yield _credited(
            f"level {model.level_name(tree, logger['level'])}", logger["level_set"]
        )
    if logger["disabled"]:
        yield _credited("disabled", logger["disabled_set"])
    if not logger["propagate"]:
        yield _credited("does not propagate", logger["propagate_set"])
    for member in logger["filters"]:
        yield _credited(f"filter {member['text']}", member["added"], "added")
    for attachment in logger["handlers"]:
        handler = tree["handlers"][attachment["handler"]]
        if not handler["is_null"] or logger["parent"] is None:
            yield _credited(f"handler {handler['text']}", attachment["added"], "added")
            yield from _handler_settings(tree, handler, "  ")


def _handler_settings(tree: Tree, handler: model.Handler, indent: str) -> Iterator[str]:
    if handler["level"]:
        level = model.level_name(tree, handler["level"])
        yield _credited(f"{indent}level {level}", handler["level_set"])
    if handler["is_closed"]:
        yield _credited(f"{indent}drops its records", handler["closed"], "closed")
    for member in handler["filters"]:
        yield _credited(f"{indent}filter {member['text']}", member["added"], "added")
    if len(indent) > _MOST_INDENT:  # handlers may feed each other in a circle
        return
    for forward in handler["forwards"] or ():
        target = tree["handlers"][forward["handler"]]
        yield f"{indent}feeds {target['text']}"
        yield from _handler_settings(tree, target, f"{indent}  ")


def _credited(text: str, setter: Setter | None, verb: str = "set") -> str:
    return f"{text}, {verb} {where(setter)}" if setter else text


def _handler_json(tree: Tree, attachment: model.Attachment) -> dict[str, object]:
    handler = tree["handlers"][attachment["handler"]]
    return {
        "handler": handler["text"],
        "added_at": places_of(attachment["added"]),
        "level": handler["level"],
        "level_at": places_of(handler["level_set"]),
        "filters": _filters_json(handler["filters"]),
    }


def _filters_json(filters: list[model.Filter]) -> list[dict[str, object]]:
    return [
        {"filter": member["text"], "added_at": places_of(member["added"])}
        for member in filters
    ]


def places_of(setter: Setter | None) -> list[tuple[str, int | None]]:
    """Return the file and line of each step by which a value was set."""
    return (
        [(line["file"], line["number"]) for line in setter["lines"]] if setter else []
    )
