"""From a function's source to one that asks `support` what to do."""
