"""The entries of the options that are lists."""

from __future__ import annotations

from .._base.folders import inside
from .._base.frames import within
from .._base.spelling import normal
from .._base.unmocked import os, re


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


def _matches(pattern: str, text: str) -> bool:
    return re.fullmatch(_pattern(pattern, ".*"), text, re.DOTALL) is not None


def _pattern(text: str, star: str) -> str:
    return star.join(map(re.escape, text.split("*")))
