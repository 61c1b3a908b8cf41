"""What traced control flow changes, and how that is undone, merged and carried."""
