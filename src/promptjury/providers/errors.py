"""How a call can fail."""


class CallError(Exception):
    """A call gave no reply. The message is fit for a report: it holds no key."""


class Rejected(CallError):
    """The other side works, and will not take this request."""


class Halted(CallError):
    """No further call can succeed or is allowed: a bad key, spent quota, a dead endpoint, the cost cap."""
