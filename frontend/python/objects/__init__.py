"""Operators, attributes, items and iteration, with the user's special methods converted."""
