"""A pickle names its classes' modules, and optimisers' states that are stored name this one."""

from .training.optim import AdamState as AdamState
