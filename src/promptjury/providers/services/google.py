"""Google's Gemini API."""

from decimal import Decimal

from promptjury.model.messages import Usage
from promptjury.providers.protocols.gemini import Gemini
from promptjury.providers.services.base import ModelService, has_path


class Google(ModelService):
    protocol_type = Gemini

    def price(self, model: str, usage: Usage | None) -> Decimal | None:
        return super().price(model.removeprefix("models/"), usage)

    def _api_root(self, url: str) -> str:
        return url if has_path(url) else f"{url}/v1beta"

    async def _list_models(self) -> list[str]:
        body = await self._get(self._url("/models?pageSize=1000"))
        return [model["name"].removeprefix("models/") for model in body["models"]]
