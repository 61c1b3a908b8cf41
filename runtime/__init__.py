"""Running programs: as native code, or in the NumPy interpreter."""
