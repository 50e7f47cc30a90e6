"""Lends logguard to a Python that lacks it: this folder goes on its PYTHONPATH.

That Python imports the two files here as top-level modules, and may be of any version.
"""

import os

FOLDER = os.path.dirname(os.path.abspath(__file__))
