"""Loops whose trips are independent, or only reduce, become array operations."""
