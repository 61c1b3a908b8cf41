"""Passes that shape a first-order program for speed: convolutions, layouts and fusion."""
