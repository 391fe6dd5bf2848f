"""How a call can fail."""


class CallError(Exception):
    """A call gave no reply. The message is fit for a report, because it holds no key."""


class Rejected(CallError):
    """The provider works, but will not take this request."""


class Halted(CallError):
    """No further call can succeed or is allowed, as with a bad key, spent quota, a dead endpoint or the cost cap."""
