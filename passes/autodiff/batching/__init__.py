"""`autodiff.vmap`: a function rewritten to work on a whole batch of *lanes*, which lie along axis 0."""
