"""Functions of functions: `jit`, the derivatives, `vmap` and control flow."""
