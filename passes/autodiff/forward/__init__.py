"""Forward-mode differentiation of programs in core form. docs/differentiation.md explains the whole."""
