"""Attention in blocks, after FlashAttention: the scores of some queries for some keys are used while in the cache.

The forward pass rescales its sums whenever a row's greatest score rises. The backward pass computes the scores again.
"""

from . import backward as backward
from . import forward as forward
