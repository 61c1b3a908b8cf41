"""The runtime that compiled code calls, written in loop code: its context, heap and threads."""
