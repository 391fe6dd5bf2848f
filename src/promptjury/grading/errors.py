"""The three reasons why a metric could make no comparison."""


class BadAnswer(Exception):
    """The candidate is at fault, as when its output is not JSON. The assertion fails, even under `negate`."""


class GradingError(Exception):
    """A judge or the suite is at fault. The assertion is errored."""


class Unavailable(Exception):
    """The evidence that the metric needs does not exist in this run."""
