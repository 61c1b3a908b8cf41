"""Python programs as IR: tracing, transformations, neural networks and importers."""

from . import numpy as numpy  # fills the tables that tracers dispatch through
