"""Running a Python function on tracers, to get a module."""
