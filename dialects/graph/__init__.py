"""The graph dialect: Relay's language of named operators, control flow, closures, data types and references."""

from .arithmetic import *  # noqa: F403
