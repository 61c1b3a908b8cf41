"""Passes that rewrite `grad`, `vjp` and `vmap` away."""
