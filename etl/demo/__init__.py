"""A synthetic hospital, written as the files that a real one would export."""
