"""What an assertion type is: its keys, and a function from a context to a grade."""

from abc import abstractmethod
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple

from pydantic import BeforeValidator, Field

from promptjury.common.problems import Problem
from promptjury.common.settings import Settings
from promptjury.grading.context import Context
from promptjury.grading.fields import ScoreBound, TurnChoice, Verbatim, check_turn
from promptjury.grading.transforms import Transform
from promptjury.model.grades import CallPair, Leaf
from promptjury.model.messages import Request


@dataclass(slots=True)
class Grade:
    """The result of a comparison. Word `reason` as a fact, so that it still holds under `negate`."""

    passed: bool
    reason: str
    score: float | None = None
    """From 0 to 100. Leave it out for a yes/no check."""
    leaves: tuple[Leaf, ...] = ()
    calls: tuple[CallPair, ...] = ()


class PlannedRequest(NamedTuple):
    model: str | None
    """None stands for the default judge."""
    request: Request


class CommonKeys(Settings):
    """The keys that every assertion takes."""

    label: Verbatim[str | None] = Field(None, description="Names the assertion in reports and policies.")
    negate: Verbatim[bool] = Field(False, description="Pass where the comparison fails.")
    weight: Verbatim[float] = Field(
        1.0, ge=0, description="Its weight in the score. At 0, it is shown but cannot fail."
    )
    turn: Verbatim[Annotated[TurnChoice | None, BeforeValidator(check_turn)]] = Field(
        None, description="The turn of a conversation to grade: its number from 1, `last`, or `all`."
    )
    transform: Transform | None = Field(None, description="CEL, or code, whose value is graded in place of the output.")


class Metric(CommonKeys):
    """Subclass it, add the assertion's keys as fields, and decorate it with `@metric("name")`."""

    type: ClassVar[str]
    quick: ClassVar[bool] = False
    """Set by `@metric`: grading a short output takes no noticeable time."""
    compares_literally: ClassVar[bool] = False
    """It looks for its keys' text in the output, so a template that was never filled in shows as a failure."""
    searches_output: ClassVar[bool] = False
    """It looks for something anywhere in the output, so several texts can be searched as one."""

    @abstractmethod
    def grade(self, context: Context) -> Grade | Awaitable[Grade]:
        """May be async. Raises BadAnswer, GradingError or Unavailable where no comparison can be made."""

    @property
    def claims_absence(self) -> bool:
        """Whether a pass says that something is not in the output, which a cut-off reply cannot show."""
        return self.negate

    @property
    def reads_transcript(self) -> bool:
        """Whether it looks at every step and turn, and not at the last reply alone."""
        return False

    @property
    def lowest_passing_score(self) -> float | None:
        """The threshold, where one decides."""
        return None

    # The rest is asked before any call, so the context has no output yet.

    def lacks(self, context: Context) -> Problem | None:
        """What this case fails to supply."""
        return None

    def lacks_in_prompt(self, context: Context) -> Problem | None:
        """What the prompt fails to supply, whatever the cases are."""
        return None

    def likely_mistakes(self, context: Context) -> list[Problem]:
        """What looks like a mistake, but need not be one. Each becomes a warning."""
        return []

    def planned_requests(self, context: Context) -> list[PlannedRequest]:
        """The requests that a provider might refuse, such as those with documents."""
        return []


class ScoredMetric(Metric):
    """A metric that gives a score, and passes where the score meets a threshold."""

    threshold: ScoreBound = Field(80.0, description="The lowest score that passes, from 0 to 100.")

    @property
    def lowest_passing_score(self) -> float | None:
        return self.threshold

    def grade_by_score(self, score: float, subject: str) -> Grade:
        """`subject` names what was measured, as in "the similarity"."""
        score = round(score, 9)  # floating point must not put a score just under the threshold that it equals
        reason = f"{subject} is {round(score, 2):g}, against a threshold of {self.threshold:g}"
        return Grade(score >= self.threshold, reason, score)
