import hashlib
import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def install(project, request):
    """Install exact requirements in a folder of their own, kept for later runs, and import from there."""

    def install(requirements):
        key = hashlib.sha256(
            f"{sys.implementation.cache_tag} {requirements}".encode()
        ).hexdigest()[:16]
        folder = request.config.cache.mkdir("packages") / key
        if not folder.exists():
            scratch = Path(f"{folder}-{os.getpid()}")
            pip = [
                sys.executable,
                "-m",
                "pip",
                "install",
                "-q",
                "--no-deps",
                "--target",
                scratch,
            ]
            subprocess.run(
                [*pip, *requirements.split()],
                check=True,
                env=os.environ | {"DS_BUILD_OPS": "0"},
            )
            if not folder.exists():  # another worker may have been first
                scratch.rename(folder)
        project.variables |= {
            "PYTHONPATH": f"{project.site}{os.pathsep}{folder}",
            "HOME": project.root,
        }

    return install
