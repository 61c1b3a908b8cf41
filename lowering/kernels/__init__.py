"""From a `tsr.kernel` to vectorised, threaded loops: `nest` says what to compute, and the others how."""
