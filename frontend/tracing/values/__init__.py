"""Python's other values around traced ones: nests, lists and text."""
