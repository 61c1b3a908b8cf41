"""Passes that bring a program into core form."""
