"""Grading a transcript by the assertions of a suite."""

from promptjury.grading import metrics  # noqa: F401  (importing the built-in metrics registers them)
