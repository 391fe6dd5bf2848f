"""OpenRouter, whose price for a call depends on where it routed the call."""

from decimal import Decimal
from typing import TYPE_CHECKING, Any

from promptjury.common.values import dig
from promptjury.model.messages import Usage
from promptjury.providers.services.compatible import Compatible

if TYPE_CHECKING:
    from promptjury.providers.transport import HttpReply


class OpenRouter(Compatible):
    def _charged(self, reply: "HttpReply", body: Any, usage: Usage | None) -> Decimal | None:
        charged = _amount(dig(body, "usage.cost"))
        if dig(body, "usage.is_byok") is not True:
            return charged
        # With the user's own key for the model's provider, `cost` is only OpenRouter's fee.
        upstream = _amount(dig(body, "usage.cost_details.upstream_inference_cost"))
        return None if upstream is None else upstream + (charged or 0)


def _amount(value: Any) -> Decimal | None:
    is_amount = type(value) in (int, float) and 0 <= value < 1e9
    return Decimal(str(value)) if is_amount else None
