"""The one generator of matrix products, convolutions and both their adjoints.

They differ only in their cursors' strides. The result's last dimension gives the *columns*, along which vectors run.
B is the operand that moves along them. The *rows* are the dimensions along which B stands still, and the *depth* is
what is summed. Each finished tile goes through the rest of the kernel, the *epilogue*, while it is still in the cache.
"""

from .generator import contract as contract
from .packing import Scratch as Scratch
