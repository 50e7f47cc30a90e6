"""The entries of `allow`, `first_party` and `third_party`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping

from ._stack import within


class Name:
    """A module with its submodules, which may hold `*`, or a folder. One word can be both."""

    def __init__(self, text: str, base: str | None, setting: str | None = None) -> None:
        self.text, self.setting = text, setting
        path = os.path.expanduser(text.replace("\\", "/"))
        self._folder = (
            os.path.normpath(os.path.join(base or "", path)) if base or os.path.isabs(path) else None
        )

    def covers(self, module: str, file: str | None) -> bool:
        return self.names(module) or bool(file and self._folder and self._holds(self._folder, file))

    def names(self, module: str) -> bool:
        if "*" not in self.text:
            return within(module, self.text)
        return bool(re.fullmatch(_pattern(self.text, ".*") + r"(\..*)?", module, re.DOTALL))

    def _holds(self, folder: str, file: str) -> bool:
        if "*" not in self.text:
            return inside(file, folder) or file == folder
        match = re.match(_pattern(folder, r"[^/\\]*") + r"(?=[/\\])", file)
        return bool(match and inside(file, match.group()))


def covered(module: str, file: str | None, names: Iterable[Name], setting: str | None = None) -> bool:
    """Whether an entry covers the module. One that ends in `:setting` does so only for that setting."""
    return any(name.setting in (None, setting) and name.covers(module, file) for name in names)


def inside(file: str, folder: str) -> bool:
    """Whether the file is in the folder, other than in an environment that happens to be kept there."""
    for resolve in os.path.normpath, os.path.realpath:
        path, prefix = (os.path.normcase(resolve(name)) for name in (file, folder))
        if path.startswith(prefix := os.path.join(prefix, "")):
            return not in_site_packages(path[len(prefix) :])
    return False


def in_site_packages(path: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.split(os.sep))


def normal(name: str) -> str:
    """A distribution's name, however it is spelled."""
    return "_".join(filter(None, name.lower().replace("-", "_").replace(".", "_").split("_")))


def _pattern(text: str, star: str) -> str:
    return star.join(map(re.escape, text.split("*")))


def parse(value: object, source: str, base: str | None, *, settings: bool) -> tuple[Name, ...]:
    """Read a list, or a lone string. With `settings`, an entry may end in `:setting`."""
    many = isinstance(value, Iterable) and not isinstance(value, (str, bytes, Mapping, os.PathLike))
    texts = []
    for item in value if many else [value]:  # type: ignore[attr-defined]
        text = os.fspath(item) if isinstance(item, os.PathLike) else item
        if not isinstance(text, str):
            raise ValueError(f"{source}: {item!r} is not valid; use a list of module or folder names")
        texts += [text] if os.path.isdir(os.path.join(base or "", text)) else text.split(",")
    return tuple(_entry(text.strip(), source, base, settings) for text in texts if text.strip())


def _entry(text: str, source: str, base: str | None, settings: bool) -> Name:
    name, colon, setting = (part.strip() for part in text.rpartition(":"))
    if not colon or "/" in setting or "\\" in setting:  # that colon is a drive's
        return Name(text, base)
    if not settings or not name:
        raise ValueError(f"{source}: {text!r} is not valid; use a module or folder name")
    from ._observe.settings import BY_NAME

    if (known := setting.lower().replace("-", "_")) not in BY_NAME:
        raise ValueError(f"{source}: unknown setting {setting!r} in {text!r}; use {', '.join(BY_NAME)}")
    return Name(name, base, known)
