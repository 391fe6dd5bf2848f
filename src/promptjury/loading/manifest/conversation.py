"""The keys of a conversation."""

from typing import Self

from pydantic import Field, model_validator

from promptjury.common import limits
from promptjury.common.settings import JsonObject, Settings
from promptjury.loading.manifest.fields import exactly_one


class SimulatedUserSpec(Settings):
    goal: str = Field(min_length=1, description="What the user wants. It is a template over the case.")
    model: str | None = Field(None, description="The model that plays the user. The default is `defaults.judge`.")
    max_turns: int = Field(8, ge=1, le=limits.TURNS, description="The conversation ends after this many user turns.")
    parameters: JsonObject = Field({}, description="Sent to the model that plays the user.")


class ConversationSpec(Settings):
    turns: str | None = Field(None, description="CEL that gives the user's turns, as a list of texts.")
    user: SimulatedUserSpec | None = Field(None, description="Lets a model play the user.")

    @model_validator(mode="after")
    def _one_kind_of_user(self) -> Self:
        exactly_one(self, "turns", "user")
        return self
