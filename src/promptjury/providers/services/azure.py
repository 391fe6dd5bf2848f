"""Azure OpenAI, where a model is named by its deployment."""

import re
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from promptjury.common.values import dig
from promptjury.model.messages import Reply, Request, Usage
from promptjury.providers.services.base import has_path
from promptjury.providers.services.openai import OpenAI
from promptjury.providers.sign_in.azure import find_entra_sign_in
from promptjury.providers.sign_in.base import SignIn

if TYPE_CHECKING:
    from promptjury.providers.transport import HttpReply

_LISTING_VERSION = "2023-03-15-preview"
"""Later versions list only the models that could be deployed."""


class Azure(OpenAI):
    keyless_hint = "To sign in with no key, set AZURE_CLIENT_ID and AZURE_TENANT_ID, or AZURE_OPENAI_AD_TOKEN."

    def _api_root(self, url: str) -> str:
        if url.endswith("/openai"):
            return f"{url}/v1"
        return super()._api_root(url) if has_path(url) else f"{url}/openai/v1"

    def _find_sign_in(self) -> SignIn | None:
        return find_entra_sign_in()

    @cached_property
    def _resource_url(self) -> str:
        return self._address.url.partition("?")[0].rsplit("/openai/", 1)[0]

    @cached_property
    def _deployment_in_url(self) -> str | None:
        """Azure's older route has the deployment in its path."""
        match = re.search(r"/openai/deployments/([^/?]+)", self._address.url)
        return match[1] if match else None

    def _url(self, path: str) -> str:
        if self._deployment_in_url and path == "/responses":
            return f"{self._resource_url}/openai/v1/responses"  # the older route has no Responses
        return super()._url(path)

    async def _attempt(self, request: Request) -> Reply:
        return await super()._attempt(replace(request, model=self._deployment_in_url or request.model))

    def _charged(self, reply: "HttpReply", body: Any, usage: Usage | None) -> Decimal | None:
        """A deployment's name has no price, but the reply names the model behind it."""
        model = reply.headers.get("x-ms-served-model") or dig(body, "model")
        if not isinstance(model, str) or usage == Usage():
            return None
        return self.price(model, usage)

    async def _list_models(self) -> list[str]:
        body = await self._get(f"{self._resource_url}/openai/deployments?api-version={_LISTING_VERSION}")
        return [deployment["id"] for deployment in body["data"]]
