"""Finds where a library has overridden the application, for notes and `doctor`."""
