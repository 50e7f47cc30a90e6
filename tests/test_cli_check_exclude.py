"""`logguard check --exclude`."""

import pytest
from harness import OFFENCE, new_venv

MARK = "open('imported', 'w').close()"


@pytest.fixture(autouse=True)
def library(project):
    project.lib("lib.core")
    project.lib("lib.plots", f"{MARK}\nimport matplotlib_is_not_there")
    project.lib("lib.plots.bars", MARK)


def test_the_hint_for_an_unchecked_module_lets_the_run_pass(project):
    failed = project.cli("check", "lib", "--submodules")
    assert failed.status == 2
    assert "as in --exclude lib.plots\n" in failed.out


def test_there_is_no_hint_that_would_leave_nothing(project):
    project.lib("broken", "import missing", distribution="Broken-Tools")
    result = project.cli("check", "Broken-Tools")
    assert (result.status, "--exclude" in result.out) == (2, False)


@pytest.mark.parametrize(
    "names", [["lib.plots"], ["*.plots"], ["other", "lib.p*"], ["other, lib.plots"]]
)
def test_the_module_and_those_in_it_stay_unimported(project, names):
    flags = [f"--exclude={name}" for name in names]
    result = project.cli("check", "lib", "--submodules", *flags)
    assert result.status == 0
    assert result.out.endswith(
        "; --exclude left out lib.plots\nlogguard: 0 findings in 2 modules checked\n"
    )
    assert not (project.app / "imported").exists()


def test_a_name_is_no_prefix_of_a_longer_one(project):
    result = project.cli("check", "lib", "--submodules", "--exclude", "lib.plot")
    assert (result.status, "--exclude left out nothing" in result.out) == (2, True)


def test_a_distribution_can_be_left_out_of_all_that_is_installed(project):
    project.lib("noisy", f"{MARK}\n{OFFENCE}", distribution="Noisy-Tools")
    python = new_venv(project.root / "venv")
    flags = "--installed", "--python", python, "--json"
    result = project.cli("check", *flags, "--exclude", "noisy_tools")
    assert (result.status, "--exclude left out noisy\n" in result.err) == (0, True)
    assert not (project.app / "imported").exists()


def test_one_that_another_module_imports_is_still_a_finding(project):
    project.lib("lib.core", "from lib import noisy")
    project.lib("lib.noisy", OFFENCE)
    flags = "--submodules", "--json", "--exclude", "lib.noisy,lib.plots"
    (finding,) = project.cli("check", "lib", *flags).json["findings"]
    assert finding["module"] == "lib.noisy"


def test_leaving_out_everything_is_no_all_clear(project):
    result = project.cli("check", "lib.core", "--exclude", "lib")
    assert (result.status, result.out) == (2, "")
    assert "--exclude leaves out every module" in result.err


@pytest.mark.parametrize("name", ["", "lib,", "lib:root.level"])
def test_a_bad_name_is_a_usage_error(project, name):
    result = project.cli("check", "lib", "--exclude", name)
    assert (result.status, "argument --exclude" in result.err) == (2, True)
