"""Running passes: `Pipeline`, the passes by name, and the instruments around them."""
