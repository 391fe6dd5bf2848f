"""What a call is made for."""

from typing import Literal

from msgspec import Struct

Side = Literal["head", "base"]
Stage = Literal["screen", "fresh", "confirmation"]

CANDIDATE = "candidate"


class CallId(Struct, frozen=True, order=True):
    """Tells apart calls that send the same request. Recordings store it, and are sorted by it."""

    suite: str
    model: str
    """The model of the run, whichever model this call goes to."""
    case: str
    side: Side = "head"
    stage: Stage = "screen"
    """`screen` is the first look at a case, and `fresh` a further sample for a comparison. Older recordings call
    the latter `confirmation`, and hold fewer of them."""
    sample: int = 0
    role: str = CANDIDATE
    """Who is called: the candidate, a judge, a tool or the simulated user."""
    step: int = 0
    """The call's place in its transcript."""

    @property
    def case_key(self) -> tuple[str, str, str]:
        return self.suite, self.model, self.case
