"""Finds what is wrong with a suite without calling a model."""
