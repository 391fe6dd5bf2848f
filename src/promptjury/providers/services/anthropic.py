"""Anthropic's own API."""

from typing import ClassVar

from promptjury.providers.protocols.anthropic import Anthropic
from promptjury.providers.services.base import ModelService


class AnthropicService(ModelService):
    protocol_type = Anthropic
    fixed_headers: ClassVar = {"anthropic-version": "2023-06-01"}  # later versions refuse any temperature
    keyless_hint = "A short-lived token goes in ANTHROPIC_AUTH_TOKEN."

    def _api_root(self, url: str) -> str:
        return url.removesuffix("/v1/messages").removesuffix("/v1")

    async def _list_models(self) -> list[str]:
        body = await self._get(self._url("/v1/models?limit=1000"))
        return [model["id"] for model in body["data"]]
