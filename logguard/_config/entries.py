"""The entries of the options that are lists."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping

from .._base.frames import OPTIONAL_NAMES, within
from .._base.paths import inside
from .._base.spelling import normal


class Name:
    """A module with its submodules, a distribution, or a folder. It may hold `*`.

    In `allow` and `known` it may go on with a setting, and then with its target.
    """

    def __init__(
        self, text: str, base: str | None, setting: str = "", target: str = ""
    ) -> None:
        self.text = text
        self.setting = setting
        self.target = target
        self._folder = None
        path = os.path.expanduser(text.replace("\\", "/"))
        if base or os.path.isabs(path):
            self._folder = os.path.normpath(os.path.join(base or "", path))

    def __str__(self) -> str:
        return ":".join(filter(None, [self.text, self.setting, self.target]))

    def names(self, dotted: str) -> bool:
        """Return whether it is this module or logger, or one above it."""
        if "*" not in self.text:
            return within(dotted, self.text)
        return _matches(self.text, dotted) or _matches(f"{self.text}.*", dotted)

    def names_distribution(self, name: str) -> bool:
        """Return whether it is this distribution, in any spelling that pip takes."""
        return normal(self.text) == normal(name)

    def holds(self, file: str) -> bool:
        """Return whether it is this file, or a folder around it."""
        if not self._folder:
            return False
        if "*" not in self.text:
            return file == self._folder or inside(file, self._folder)
        match = re.match(_pattern(self._folder, r"[^/\\]*") + r"(?=[/\\])", file)
        return match is not None and inside(file, match.group())

    def fits(self, setting: str, target: str) -> bool:
        """Return whether its setting and target, if it has them, fit a change."""
        if self.setting and self.setting != setting:
            return False
        return not self.target or _matches(self.target, target)


class Call:
    """An entry of `calls`: a function, a class or a method of a module."""

    def __init__(self, text: str, source: str) -> None:
        self.module, _, self.attribute = (part.strip() for part in text.partition(":"))
        self.text = f"{self.module}:{self.attribute}"
        self.source = source

    def __str__(self) -> str:
        return self.text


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
            problem = f"{item!r} is not valid; use a list of names"
            errors.append(ValueError(f"{source}: {problem}"))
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
        raise ValueError(
            f"{source}: {text!r} is not valid; use a module or folder name"
        )
    return Name(text, base)


def _with_setting(text: str, source: str, base: str | None) -> Name:
    name, *rest = _split(text)
    if not rest:
        return Name(name, base)
    if not name:
        raise ValueError(
            f"{source}: {text!r} is not valid; use a module or folder name"
        )
    # The guard loads the libraries as logging's import ends, so that has to come first.
    import logging  # noqa: F401

    from .._features.catalog import BY_NAME

    setting = rest[0].lower().replace("-", "_")
    if setting not in BY_NAME:
        problem = f"unknown setting {rest[0]!r} in {text!r}"
        raise ValueError(f"{source}: {problem}; use {', '.join(BY_NAME)}")
    return Name(name, base, setting, *rest[1:])


def _logger_name(text: str, source: str, base: str | None) -> Name:
    if text == "root" or ":" in text or "" in text.split("."):
        raise ValueError(
            f"{source}: {text!r} is not valid; use the name of a library's logger"
        )
    return Name(text, None)


def _call(text: str, source: str, base: str | None) -> Call:
    call = Call(text, source)
    parts = *call.module.split("."), *call.attribute.split(".")
    if not all(map(str.isidentifier, parts)):
        forms = "pkg.mod:function, pkg.mod:Class or pkg.mod:Class.method"
        raise ValueError(f"{source}: {text!r} is not valid; use {forms}")
    return call


def _library(text: str, source: str, base: str | None) -> str:
    if text.lower() not in OPTIONAL_NAMES:
        raise ValueError(
            f"{source}: {text!r} is not valid; use {' or '.join(OPTIONAL_NAMES)}"
        )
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


def _matches(pattern: str, text: str) -> bool:
    return re.fullmatch(_pattern(pattern, ".*"), text, re.DOTALL) is not None


def _pattern(text: str, star: str) -> str:
    return star.join(map(re.escape, text.split("*")))
