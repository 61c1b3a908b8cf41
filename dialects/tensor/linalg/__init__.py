"""Factorisations and solvers, as routines on batches of matrices, with their gradient rules."""
