"""The guard: it watches an import, finds the change, blames, undoes and reports.

Start with pipeline.py. Nothing in this folder imports a feature, `doctor` or pytest.
They attach through events.py.
"""
