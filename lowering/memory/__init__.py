"""Lowers functions, and gives each of their values its memory."""
