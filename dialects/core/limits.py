"""How large a program may be. Each limit is far above real use, and turns a hang or a crash into a message."""

DEEPEST_NESTING = 64
"""Regions, types, attributes or literals inside one another, in text."""
LARGEST_TYPE = 100_000
"""Parts of one type or attribute, once its aliases are written out."""
HIGHEST_RANK = 32
LARGEST_TENSOR = 2**48
"""Elements, counting only the extents that the type states."""
LARGEST_CONSTANT = 2**28
"""Elements of one literal."""

LONGEST_INSTANCE = 2000
"""Characters of one type argument, written out."""
