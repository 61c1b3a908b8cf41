"""What every dialect is made of: operator bases, the builder, values, extents, types and errors."""
