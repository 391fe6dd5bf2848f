"""An Ollama server."""

import re

from promptjury.providers.protocols.ollama import Ollama
from promptjury.providers.services.base import ModelService


class OllamaService(ModelService):
    protocol_type = Ollama

    def _api_root(self, url: str) -> str:
        if "://" not in url:
            url = _completed(url)
        return re.sub(r"(?<!/)/(v1|api|api/chat)$", "", url)

    async def _list_models(self) -> list[str]:
        body = await self._get(self._url("/api/tags"))
        return [model["name"].removesuffix(":latest") for model in body["models"]]


def _completed(address: str) -> str:
    """OLLAMA_HOST may lack the scheme, the host or the port."""
    host, slash, path = address.partition("/")
    if host.startswith(":"):
        host = f"127.0.0.1{host}"
    if not re.search(r":[0-9]+$", host):
        host += ":11434"
    return f"http://{host}{slash}{path}"
