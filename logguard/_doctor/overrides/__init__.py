"""Finds where a library has overridden the application, for `doctor`."""
