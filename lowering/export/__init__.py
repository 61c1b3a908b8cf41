"""The plain C interface of an exported object: what it is, its header, and the code behind it."""
