"""Solvers in plain Python, which is converted as the user's is."""
