"""Every way in which a module runs."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile

import pytest
from harness import HEADER, OFFENCE, nested

WAYS = {
    "function": """
        def f():
            import lib
        f()
        """,
    "from": "from lib import os",
    "import_module": "import importlib\nimportlib.import_module('lib')",
    "lazy": """
        import importlib.util as u
        spec = u.find_spec("lib")
        spec.loader = u.LazyLoader(spec.loader)
        m = sys.modules["lib"] = u.module_from_spec(spec)
        spec.loader.exec_module(m)
        m.os
        """,
    "by path": """
        import importlib.util as u
        spec = u.find_spec("lib")
        spec = u.spec_from_file_location("lib", spec.origin)
        spec.loader.exec_module(u.module_from_spec(spec))
        """,
    "thread": """
        import threading
        t = threading.Thread(target=__import__, args=["lib"])
        t.start()
        t.join()
        """,
}


@pytest.mark.parametrize("way", WAYS)
def test_ways(project, way):
    project.lib("lib", OFFENCE)
    result = project.run(
        f"""
        {nested(WAYS[way])}
        print(logging.root.level)
        """,
        "revert",
    )
    assert (result.out, result.places) == ("30\n", [("lib", "root.level", 2)])


@pytest.mark.skipif(sys.version_info < (3, 15), reason="new in 3.15")
def test_lazy_import_statement(project):
    project.lib("lib", OFFENCE)
    result = project.run(
        """
        lazy import lib
        lib.os
        print(logging.root.level)
        """,
        "revert",
    )
    assert (result.out, result.places) == ("30\n", [("lib", "root.level", 2)])


def test_reload(project):
    project.lib("lib", OFFENCE)
    result = project.run(
        """
        import importlib, lib
        importlib.reload(lib)
        print(logging.root.level)
        """,
        "revert",
    )
    assert (result.out, result.places) == ("30\n", [("lib", "root.level", 2)] * 2)


def test_zip_file(project):
    with zipfile.ZipFile(project.root / "libs.zip", "w") as archive:
        archive.writestr("lib.py", HEADER + OFFENCE)
    result = project.run("import lib", "revert", PYTHONPATH=project.root / "libs.zip")
    assert result.places == [("lib", "root.level", 2)]
    assert OFFENCE in result.err


def test_a_library_that_imports_logging_first(project):
    project.lib("lib", OFFENCE)
    result = project.py(
        "-c", "import lib, logging\nprint(logging.root.level)", LOGGUARD="revert"
    )
    assert result.out == "30\n"
    assert "lib/__init__.py:2" in result.err


@pytest.mark.skipif(os.name == "nt", reason="its linker flags are for POSIX")
@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_extension_module(project):
    source = project.write(
        "fast.c",
        """
        #include <Python.h>
        static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "fast"};
        PyMODINIT_FUNC PyInit_fast(void) {
            PyObject_CallMethod(PyImport_ImportModule("logging"), "disable", "i", 40);
            return PyModule_Create(&definition);
        }
        """,
    )
    built = project.site / f"fast{sysconfig.get_config_var('EXT_SUFFIX')}"
    include = sysconfig.get_path("include")
    if not os.path.exists(os.path.join(include, "Python.h")):
        pytest.skip("needs Python's headers")
    linking = (
        ["-undefined", "dynamic_lookup"] if "macosx" in sysconfig.get_platform() else []
    )
    subprocess.run(
        ["cc", "-shared", "-fPIC", *linking, f"-I{include}", source, "-o", built],
        check=True,
    )
    result = project.run("import fast\nprint(logging.root.manager.disable)", "revert")
    assert (result.out, result.places) == ("0\n", [("fast", "disable", None)])
    assert result.findings[0].file == str(built)


def test_imports_in_several_threads_at_once(project):
    for n in range(8):
        offence = (
            "logging.root.addHandler(logging.StreamHandler())" if n % 2 else "pass"
        )
        project.lib(
            f"lib{n}",
            f"""
            from __main__ import barrier
            barrier.wait()
            {offence}
            barrier.wait()
            """,
        )
    result = project.run(
        """
        import threading
        barrier = threading.Barrier(8, timeout=60)
        threads = [threading.Thread(target=__import__, args=[f"lib{n}"]) for n in range(8)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        print(logging.root.handlers)
        """,
        "revert",
    )
    assert result.out == "[]\n"
    assert sorted(result.places) == [
        (f"lib{n}", "root.handlers", 4) for n in (1, 3, 5, 7)
    ]


def test_many_threads_that_import_and_configure_end_as_the_application_set_it(project):
    for n in range(60):
        project.lib(
            f"lib{n}",
            f"""
            logging.root.addHandler(logging.StreamHandler())
            logging.disable({n + 1})
            """,
        )
    result = project.run(
        """
        from concurrent.futures import ThreadPoolExecutor
        sys.setswitchinterval(1e-5)
        def work(n):
            logging.root.addHandler(logging.NullHandler())
            __import__(f"lib{n}")
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(work, range(60)))
        kinds = [type(handler) for handler in logging.root.handlers]
        print(kinds == [logging.NullHandler] * 60, logging.root.manager.disable)
        """,
        "revert",
        LOGGUARD_QUIET=1,
    )
    assert result.out == "True 0\n"
    handlers = [f for f in result.findings if f.setting == "root.handlers"]
    assert sorted((f.module, f.line) for f in handlers) == sorted(
        (f"lib{n}", 2) for n in range(60)
    )


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_import_after_a_fork_that_caught_another_thread_importing(project):
    project.lib(
        "slow",
        """
        from __main__ import inside, done
        inside.set()
        done.wait()
        """,
    )
    project.lib("lib", OFFENCE)
    result = project.run(
        """
        import logguard, threading
        inside, done = threading.Event(), threading.Event()
        threading.Thread(target=__import__, args=["slow"]).start()
        inside.wait()
        if not (pid := os.fork()):
            import lib
            print(logging.root.level, logguard.findings()[0].module, flush=True)
            os._exit(0)
        os.waitpid(pid, 0)
        done.set()
        """,
        "revert",
    )
    assert (result.out, result.findings) == ("30 lib\n", [])
