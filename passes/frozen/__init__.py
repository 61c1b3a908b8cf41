"""Work on frozen arguments, which is done once instead of at each call."""
