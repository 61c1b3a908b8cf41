"""Rewrites of tensor programs, a pass a file."""
