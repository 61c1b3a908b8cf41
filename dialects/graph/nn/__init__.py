"""The operators of neural networks."""

# ruff: noqa: F403
from .activations import *
from .attention import *
from .convolution import *
from .layers import *
from .losses import *
from .normalization import *
from .pooling import *
from .random import *
from .resize import *
