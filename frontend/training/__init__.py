"""Optimisers, parameters on disk, and training on several processes."""
