"""CEL's operators and functions. Importing a module here adds its functions to the table.

Each calls cel-python where that gives the right answer. docs/cel.md lists the rest, with the reason for each.
"""

from promptjury.cel.library import arithmetic, comparisons, containers, conversions, patterns, strings, times
from promptjury.cel.library.overloads import FUNCTIONS

__all__ = ["FUNCTIONS", "arithmetic", "comparisons", "containers", "conversions", "patterns", "strings", "times"]
