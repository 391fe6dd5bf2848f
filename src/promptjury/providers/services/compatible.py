"""A service that speaks Chat Completions."""

from typing import ClassVar

from promptjury.providers.protocols.base import Protocol
from promptjury.providers.protocols.openai_chat import OpenAIChat
from promptjury.providers.services.base import ModelService


class Compatible(ModelService):
    protocol_type: ClassVar[type[Protocol]] = OpenAIChat

    def _api_root(self, url: str) -> str:
        return url.removesuffix("/chat/completions").removesuffix("/responses").removesuffix("/embeddings")

    async def _list_models(self) -> list[str]:
        body = await self._get(self._url("/models"))
        models = body if isinstance(body, list) else body["data"]
        return [model["id"] for model in models or ()]
