"""From complex numbers to pairs of real ones, so that no kernel needs to know of them."""
