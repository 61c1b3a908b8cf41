"""Branches, loops, recursion and exceptions, on Python's values and on traced ones."""
