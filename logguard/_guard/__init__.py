"""Runs the six steps in a live process, as imports and blocks start and end.

The guard turns the hooks on and off. The monitor hears from them, and has each change
recorded. The enforcer has it judged and undone.
"""
