"""Python's own control flow on traced values.

`rewrite` turns a function's statements into calls of `support`. On Python's values those do what Python does. On
traced ones they build `graph` control flow, or refuse.
"""

from .calling.calls import Wrapper, callee, converted, is_users_class

__all__ = ["Wrapper", "callee", "converted", "is_users_class"]
