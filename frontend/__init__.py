"""Python programs as IR: tracing, transformations, neural networks and importers."""

# These fill the tables that tracers dispatch through.
from . import linalg as linalg
from . import numpy as numpy
