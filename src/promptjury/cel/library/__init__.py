"""CEL's operators and functions, which replace or wrap cel-python's. Importing a module here defines its share."""

from promptjury.cel.library import arithmetic, comparisons, containers, conversions, patterns, strings, times
from promptjury.cel.library.overloads import FUNCTIONS

__all__ = ["FUNCTIONS", "arithmetic", "comparisons", "containers", "conversions", "patterns", "strings", "times"]
