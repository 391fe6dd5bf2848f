"""Google's Gemini API."""

from decimal import Decimal
from functools import cached_property

from promptjury.model.messages import Request, Usage
from promptjury.providers.protocols.base import Protocol
from promptjury.providers.protocols.gemini import Gemini
from promptjury.providers.services.base import ModelService, has_path


class Google(ModelService):
    @cached_property
    def _gemini(self) -> Gemini:
        return Gemini(self.host, self.root)

    def price(self, model: str, usage: Usage | None) -> Decimal | None:
        return super().price(model.removeprefix("models/"), usage)

    def _protocol(self, request: Request) -> Protocol:
        return self._gemini

    def _api_root(self, url: str) -> str:
        return url if has_path(url) else f"{url}/v1beta"

    async def _list_models(self) -> list[str]:
        body = await self._get(self._url("/models?pageSize=1000"))
        return [model["name"].removeprefix("models/") for model in body["models"]]
