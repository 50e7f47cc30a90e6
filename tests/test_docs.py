"""The manual's examples, run as they stand."""

import doctest
import os
import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = sorted((ROOT / "docs").glob("*.md"))
# test_docs_rolling_out.py follows these two.
ROLLING_OUT = ROOT / "docs" / "rolling-out.md"
CI = ROOT / "docs" / "ci.md"


def blocks(page):
    return re.findall(
        r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


def follow(project, page):
    """Returns how many commands it ran."""
    count = 0
    for language, text in blocks(page):
        if heading := re.match(r"# (\S+)\n", text):
            name = heading.group(1)
            file = (
                project.root if name.startswith("site-packages") else project.app
            ) / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        for step in (
            re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]
            if language == "console"
            else ()
        ):
            command, _, expected = step.partition("\n")
            printed = project.shell(f"exec 2>&1; {command}").out
            assert doctest.OutputChecker().check_output(
                expected, printed, doctest.ELLIPSIS
            ), printed
            count += 1
    return count


@pytest.mark.skipif(os.name == "nt", reason="the examples are for a POSIX shell")
@pytest.mark.parametrize(
    "page",
    [
        p
        for p in PAGES
        if "```console" in p.read_text("utf-8") and p not in (ROLLING_OUT, CI)
    ],
    ids=lambda p: p.name,
)
def test_examples(project, page):
    project.lib("chatty").write_text(blocks(ROOT / "docs" / "first-steps.md")[0][1])
    assert follow(project, page)


@pytest.mark.parametrize(
    "page", [*PAGES, *sorted(ROOT.glob("*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(
        r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")
    ):
        headings = re.findall(
            r"^#+ (.*)",
            (page.parent / (file or page.name)).read_text("utf-8"),
            re.MULTILINE,
        )
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in headings
        ]


@pytest.mark.skipif(os.name == "nt", reason="the examples are for a POSIX shell")
@pytest.mark.parametrize("offence", ["basicConfig()", "root.setLevel(10)"])
def test_only_the_authors_own_test_catches_a_constructor(project, offence):
    follow(project, ROOT / "docs" / "library-authors.md")
    module = project.app / "mylib" / "__init__.py"
    harmless = 'log.debug("connecting")'
    module.write_text(module.read_text().replace(harmless, f"logging.{offence}"))
    assert project.cli("check", "mylib").status == 0
    for mode in "strict", "off":
        tested = project.py("-m", "pytest", f"--logguard={mode}")
        assert (tested.status, "LoggingMutationError" in tested.out) == (1, True)


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES if f"(docs/{page.name})" not in readme] == []


def test_watching_one_more_setting(project):
    copy = Path(shutil.copytree(ROOT / "logguard", project.site / "logguard"))
    ((_, entry),) = blocks(ROOT / "CONTRIBUTING.md")
    table = copy / "_guard" / "watch" / "logging_settings.py"
    table.write_text(
        table.read_text().replace("\nSETTINGS = (\n", f"\nSETTINGS = (\n{entry}")
    )
    project.lib("lib", "logging.root.handlers[0].terminator = ''")
    result = project.run(
        "logging.basicConfig()\nimport lib\nlogging.error('ends')", "revert"
    )
    assert result.places == [("lib", "handler.terminator", 2)]
    assert "its records now end differently" in result.err
    assert result.err.endswith("ends\n")
