"""Whatever a distribution's metadata looks like, its finding is made."""

import shutil
import sys

import pytest
from harness import OFFENCE

ODD_FILES = [
    ("entry_points.txt", b"; a comment\n[console_scripts]\n; another\nno equals sign"),
    ("entry_points.txt", b"[console_scripts]\nodd = not a:valid!target\n= lib"),
    ("entry_points.txt", b"\xff\xfe\x00"),
    ("direct_url.json", b'{"url": 1, "dir_info": null}'),
    ("direct_url.json", b'{"url": "file://[/%00", "dir_info": []}'),
    ("direct_url.json", b"[1]"),
    ("direct_url.json", b"[" * 5000),
    ("METADATA", b"\xef\xbb\xbfName: lib\r\nAuthor: Andr\xe9\r\nversion: 1.0\r\n"),
    ("RECORD", b"\xff\xfe"),
]


@pytest.mark.parametrize(("file", "data"), ODD_FILES, ids=range(len(ODD_FILES)))
def test_an_odd_file(project, file, data):
    project.lib("lib", OFFENCE)
    (project.site / "lib-1.0.dist-info" / file).write_bytes(data)
    (finding,) = project.run("import lib", "revert").findings
    assert (finding.distribution, finding.version) == ("lib", "1.0")
    assert finding.reverted


def test_files_that_cannot_be_read(project):
    project.lib("lib", "logging.getLogger('other').setLevel(10)")
    project.lib("other")
    for info in project.site.glob("*.dist-info"):
        (info / "METADATA").unlink()
        (info / "METADATA").mkdir()
    (project.site / "empty-1.0.dist-info").mkdir()
    (finding,) = project.run("import lib", "revert").findings
    assert (finding.module, finding.version, finding.reverted) == ("lib", None, True)


@pytest.mark.parametrize(
    ("site", "file"),
    [
        (".", "lib-1.0.egg-info/PKG-INFO"),
        (".", "lib-1.0-py3.egg-info"),
        ("lib-1.0-py3.egg", "EGG-INFO/PKG-INFO"),
    ],
)
def test_the_older_layouts(project, site, file):
    project.write(project.site / site / "lib.py", OFFENCE)
    project.write(project.site / site / file, "Name: Lib\nVersion: 1.0")
    result = project.run("import lib", "revert", PYTHONPATH=project.site / site)
    assert [(f.distribution, f.version) for f in result.findings] == [("Lib", "1.0")]


def test_a_site_that_is_a_zip_file(project):
    project.lib("lib", OFFENCE, distribution="Some-Lib")
    archive = shutil.make_archive(project.root / "site", "zip", project.site)
    result = project.run("import lib", "revert", PYTHONPATH=archive)
    assert "logguard: Some-Lib 1.0 changed" in result.err
    assert OFFENCE in result.err


def test_a_command_is_yours_though_its_distribution_lists_no_files(project):
    project.lib(
        "shop",
        "logging.basicConfig()\ndef main(): print(len(logging.root.handlers))",
        distribution="acme-store",
        entry_points="[console_scripts]\nsell = shop:main",
    )
    (project.site / "acme_store-1.0.dist-info" / "RECORD").unlink()
    script = project.write(project.root / "bin/sell", "from shop import main\nmain()")
    result = project.py(script, LOGGUARD="revert")
    assert (result.out, result.err) == ("1\n", "")


def test_a_finding_loads_few_standard_modules(project):
    project.lib("lib", "logging.basicConfig()")
    project.write("main.py", "import lib\nprint(*sys.modules)")
    plain, guarded = (
        set(project.py("main.py", LOGGUARD=mode).out.split())
        for mode in (None, "revert")
    )
    more = {
        m for m in guarded - plain if m.partition(".")[0] in sys.stdlib_module_names
    }
    assert "dataclasses" in more
    assert len(more) <= 25
