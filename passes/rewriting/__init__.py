"""What passes are built from: the rebuilder, symbols, the call graph and dead-code elimination."""
