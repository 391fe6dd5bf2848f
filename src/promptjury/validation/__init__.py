"""What can be known to be wrong with a suite without calling a model."""
