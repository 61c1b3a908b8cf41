"""`scipy.linalg`. The options to overwrite an argument only allow it, so no version here heeds them."""

from . import decompositions, functions, riccati, structured, systems  # noqa: F401
