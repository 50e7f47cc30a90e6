"""Turns what the user wrote for a list option into entries, and checks each."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ._base.frames import OPTIONAL_NAMES
from ._base.unmocked import os, re
from ._config.entries import Call, Name
from ._config.options import invalid


def parse(
    option: str, value: object, source: str, base: str | None, errors: list[ValueError]
) -> tuple[object, ...]:
    """Return the good entries of a list or a lone string, and add to `errors`."""
    is_single = isinstance(value, (str, bytes, Mapping, os.PathLike))
    items = value if isinstance(value, Iterable) and not is_single else [value]
    texts = []
    for item in items:
        text = os.fspath(item) if isinstance(item, os.PathLike) else item
        if not isinstance(text, str):
            errors.append(invalid(item, source, "a list of names"))
        elif os.path.isdir(os.path.join(base or "", text)):
            texts.append(text)  # a folder's name may hold a comma
        else:
            texts += text.split(",")
    entries = []
    for text in filter(None, map(str.strip, texts)):
        try:
            entries.append(_READERS[option](text, source, base))
        except ValueError as error:
            errors.append(error)
    return tuple(entries)


def _split(text: str) -> list[str]:
    """Split at up to two colons. One in the middle of a path is no separator."""
    separator = r":(?![^:]*[/\\])"
    name, *rest = re.split(separator, text, maxsplit=1)
    parts = [name, *rest[0].split(":", 1)] if rest else [name]
    return [part.strip() for part in parts]


def _plain_name(text: str, source: str, base: str | None) -> Name:
    if len(_split(text)) > 1:
        raise invalid(text, source, "a module or folder name")
    return Name(text, base)


def _with_setting(text: str, source: str, base: str | None) -> Name:
    name, *rest = _split(text)
    if not rest:
        return Name(name, base)
    if not name:
        raise invalid(text, source, "a module or folder name")
    # The guard loads the libraries as logging's import ends, so that has to come first.
    import logging  # noqa: F401

    from ._features import load_libraries
    from ._guard.watch.hooks import SETTINGS_BY_NAME

    load_libraries()
    setting = rest[0].lower().replace("-", "_")
    if setting not in SETTINGS_BY_NAME:
        problem = f"unknown setting {rest[0]!r} in {text!r}"
        raise ValueError(f"{source}: {problem}; use {', '.join(SETTINGS_BY_NAME)}")
    return Name(name, base, setting, *rest[1:])


def _logger_name(text: str, source: str, base: str | None) -> Name:
    if text == "root" or ":" in text or "" in text.split("."):
        raise invalid(text, source, "the name of a library's logger")
    return Name(text, None)


def _call(text: str, source: str, base: str | None) -> Call:
    call = Call(text, source)
    parts = *call.module.split("."), *call.attribute.split(".")
    if not all(map(str.isidentifier, parts)):
        forms = "pkg.mod:function, pkg.mod:Class or pkg.mod:Class.method"
        raise invalid(text, source, forms)
    return call


def _library(text: str, source: str, base: str | None) -> str:
    if text.lower() not in OPTIONAL_NAMES:
        raise invalid(text, source, " or ".join(OPTIONAL_NAMES))
    return text.lower()


_READERS = {
    "allow": _with_setting,
    "known": _with_setting,
    "first_party": _plain_name,
    "third_party": _plain_name,
    "protect": _logger_name,
    "calls": _call,
    "watch": _library,
}
