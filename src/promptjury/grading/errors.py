"""The three reasons why a metric could make no comparison."""


class BadAnswer(Exception):
    """The candidate's fault, such as output that is not JSON: a failure, which `negate` does not invert."""


class GradingError(Exception):
    """The fault of a judge or of the suite: the assertion is errored."""


class Unavailable(Exception):
    """The evidence that the metric needs does not exist in this run."""
