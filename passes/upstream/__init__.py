"""Upstream MLIR's dialects as `tsr` and `graph`."""
