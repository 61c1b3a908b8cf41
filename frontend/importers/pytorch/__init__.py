"""Imports a PyTorch module as a function that can be traced. Nothing loads PyTorch before `from_torch` runs."""

from .importer import from_torch as from_torch
