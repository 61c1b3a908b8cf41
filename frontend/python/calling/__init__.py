"""Calls in converted code: of the user's functions and classes, and of libraries."""
