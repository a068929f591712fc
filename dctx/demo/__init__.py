"""A synthetic corpus and gold set, on which the real pipeline runs in seconds."""
