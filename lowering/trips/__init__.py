"""How the trips of a loop run: when they poll, what is checked ahead of them, and the order of their sums."""
