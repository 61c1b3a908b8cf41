"""Whose code is running, and at which line."""
