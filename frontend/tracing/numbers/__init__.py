"""Python's numbers on traced values. Its integers never wrap."""
