"""Models from other frameworks, as functions that can be traced."""
