"""The plain path: tensor programs as scalar loop nests on shaped memrefs, in upstream dialects only."""
