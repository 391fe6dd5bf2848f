"""Grading a transcript by the assertions of a suite."""
