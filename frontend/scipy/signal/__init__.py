"""`scipy.signal`. Many of its other functions are plain Python on these, and are traced through."""

from . import convolution, filters, spectra  # noqa: F401
