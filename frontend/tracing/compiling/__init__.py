"""From a function to a module, and the reuse of what was compiled from it."""
