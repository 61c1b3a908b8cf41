"""Rewrites of tensor programs."""
