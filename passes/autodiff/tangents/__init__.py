"""What both modes of differentiation share: which values have derivatives, their types, and when they are absent."""
