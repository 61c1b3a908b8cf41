"""Compiles functions on shaped memrefs, such as those of `lower-to-scf`, by rewriting them as our loop code."""
