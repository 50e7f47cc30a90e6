"""The entries that advice gives for `allow`, `known` and the like, ready to paste."""

from __future__ import annotations

from ..._base.folders import inside
from ..._base.grouping import grouped
from ..._base.paths import upward
from ..._base.shell import assignment
from ..._base.unmocked import os, re
from ..._config.options import Options
from ..._config.pyproject import nearest, settings_in
from ..._findings import Finding
from ..owners.packages import Code, locate

_MOST_TARGETS = 3  # for one setting
_MOST_ENTRIES = 3  # for one package


def entries_by_module(
    findings: list[Finding], options: Options
) -> dict[str, list[str]]:
    """Return the entries of `allow` or `known` that cover each module's findings.

    They are as narrow as can be pasted, so that a later change still shows. But a
    package that would need many is named as a whole.
    """
    by_package = grouped(
        findings, lambda one: package_name_for(Code(one.module, one.file), options)
    )
    entries: dict[str, list[str]] = {}
    for package, in_package in by_package.items():
        modules = grouped(in_package, lambda one: one.module)
        narrow = {name: _narrow_entries(own, options) for name, own in modules.items()}
        are_many = sum(map(len, narrow.values())) > _MOST_ENTRIES
        entries |= {name: [package] for name in modules} if are_many else narrow
    return entries


def name_for(code: Code, options: Options) -> str:
    """Return the entry for a module. For a plug-in loaded by path, that is a folder."""
    is_importable = _is_plain(code.module) and locate(*code).base is not None
    if is_importable or not code.file or not os.path.isabs(code.file):
        return re.sub(r"[^\w.-]+", "*", code.module)
    base = os.path.dirname(options.pyproject) if options.pyproject else options.cwd
    folder = os.path.dirname(code.file)
    path = code.file if folder == base else folder
    if base and inside(path, base):
        path = os.path.relpath(path, base)
    # Commas and the shell's special characters become wildcards.
    return re.sub(r"""[,"$`!]""", "*", path.replace(os.sep, "/"))


def package_name_for(code: Code, options: Options) -> str:
    """Return the entry for the whole package of a module."""
    location = locate(*code)
    return location.package if location.base else name_for(code, options)


def paste(opening: str, option: str, entries: list[str], options: Options) -> list[str]:
    """Return a sentence that ends in how to add to an option, and the line to paste."""
    if not options.pyproject:
        variable = assignment(f"LOGGUARD_{option.upper()}", ",".join(entries))
        return [f"  {opening} with", f"    {variable}"]
    quoted = _in_quotes(entries)
    heading = settings_in(options.pyproject).heading
    table = f"{heading} in {_pyproject_name(options.pyproject, options.cwd)}"
    key = option.replace("_", "-")
    return [f"  {opening} by adding to `{key}` under {table}:", f"    {quoted}"]


def known_with(entries: list[str], options: Options) -> list[str]:
    """Return how to add to `known`, and then the lines to paste."""
    if not options.pyproject:
        everything = dict.fromkeys([*map(str, options.known), *entries])
        return ["with", assignment("LOGGUARD_KNOWN", ",".join(everything))]
    name = _pyproject_name(options.pyproject, options.cwd)
    quoted = _in_quotes(entries)
    settings = settings_in(options.pyproject)
    if settings.table is None:
        return [f"by adding to {name}:", settings.heading, f"known = [{quoted}]"]
    where = f"under {settings.heading} in {name}:"
    earlier = settings.table.get("known")
    if earlier is None:
        return [f"by adding {where}", f"known = [{quoted}]"]
    if isinstance(earlier, str):
        line = f"known = [{_in_quotes([earlier, *entries])}]"
        return [f"by replacing `known` {where}", line]
    return [f"by adding to `known` {where}", f"{quoted},"]


def _in_quotes(entries: list[str]) -> str:
    from ..._base.json_text import to_readable_json

    return ", ".join(map(to_readable_json, entries))


def _pyproject_name(path: str, cwd: str | None) -> str:
    """Return "pyproject.toml", or its path if it is not the nearest one."""
    if not cwd or path == nearest(cwd):
        return "pyproject.toml"
    is_above = os.path.dirname(path) in upward(cwd)
    return os.path.relpath(path, cwd) if is_above else path


def _narrow_entries(findings: list[Finding], options: Options) -> list[str]:
    first = findings[0]
    name = first.module
    if not _is_plain(name):
        name = name_for(Code(first.module, first.file), options)
    entries = []
    for setting in dict.fromkeys(finding.setting for finding in findings):
        targets = dict.fromkeys(f.target for f in findings if f.setting == setting)
        can_be_listed = len(targets) <= _MOST_TARGETS and all(map(_is_plain, targets))
        if setting.startswith("logger.") and can_be_listed:
            entries += [f"{name}:{setting}:{target}" for target in targets]
        else:
            entries.append(f"{name}:{setting}")
    return entries


def _is_plain(name: str) -> bool:
    """Return whether a name can stand in an entry as it is."""
    return re.fullmatch(r"[\w.-]+", name) is not None
