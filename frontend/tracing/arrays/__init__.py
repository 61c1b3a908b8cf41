"""Arrays as Python has them: with known contents, views and aliases."""
