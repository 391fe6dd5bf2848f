"""Google Cloud's Vertex AI, which serves Gemini, Claude and open models."""

from functools import cached_property
from urllib.parse import quote

from promptjury.common.problems import Problem
from promptjury.common.settings import JsonObject
from promptjury.model.messages import Request
from promptjury.providers.environment import filled, first_variable, referenced, unset, variable
from promptjury.providers.protocols.anthropic import Anthropic
from promptjury.providers.protocols.base import Protocol
from promptjury.providers.protocols.gemini import Gemini
from promptjury.providers.protocols.openai_chat import OpenAIChat
from promptjury.providers.services.base import ModelService
from promptjury.providers.sign_in.base import SignIn
from promptjury.providers.sign_in.google import find_google_sign_in

_MULTI_REGIONS = ("us", "eu")


class _GeminiOnVertex(Gemini):
    def path(self, model: str) -> str:
        return f"/publishers/google{super().path(model)}"


class _ClaudeOnVertex(Anthropic):
    fetched_kinds = ()

    def path(self, model: str) -> str:
        return f"/publishers/anthropic/models/{quote(model, safe='@')}:rawPredict"

    def encode(self, request: Request) -> JsonObject:
        body = super().encode(request)
        del body["model"]
        return {"anthropic_version": "vertex-2023-10-16"} | body


class _ChatOnVertex(OpenAIChat):
    def path(self, model: str) -> str:
        return "/endpoints/openapi/chat/completions"


class Vertex(ModelService):
    protocol_type = _GeminiOnVertex
    keyless_hint = "To sign in with no stored key, run google-github-actions/auth in an earlier step."

    @cached_property
    def endpoint(self) -> str:
        return f"vertex {self._address.identity(self._project, self._region)}"

    def missing_setup(self) -> Problem | None:
        for name in referenced(f"{self.config.project} {self.config.region}"):
            if not variable(name):
                return unset(self.name, name)
        if not self._project:
            return unset(self.name, "GOOGLE_CLOUD_PROJECT", alternative="Or set `project` in the provider's entry.")
        return super().missing_setup()

    def _protocol(self, request: Request) -> Protocol:
        if request.model.startswith("claude"):
            return _ClaudeOnVertex(self.host, self.root)
        if "/" in request.model.removeprefix("models/"):  # an open model is named PUBLISHER/MODEL
            return _ChatOnVertex(self.host, self.root)
        return super()._protocol(request)

    @cached_property
    def _project(self) -> str:
        return filled(self.config.project or "") or first_variable("GOOGLE_CLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT")

    @cached_property
    def _region(self) -> str:
        in_environment = first_variable("GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION")
        return filled(self.config.region or "") or in_environment or "global"

    def _default_url(self) -> str:
        if self._region == "global":
            return "https://aiplatform.googleapis.com"
        if self._region in _MULTI_REGIONS:
            return f"https://aiplatform.{self._region}.rep.googleapis.com"
        return f"https://{self._region}-aiplatform.googleapis.com"

    def _api_root(self, url: str) -> str:
        return url.removesuffix("/v1")

    def _url(self, path: str) -> str:
        return super()._url(f"/v1/projects/{quote(self._project)}/locations/{quote(self._region)}{path}")

    def _find_sign_in(self) -> SignIn | None:
        return find_google_sign_in()

    async def _list_models(self) -> list[str]:
        body = await self._get(super()._url("/v1beta1/publishers/google/models?pageSize=300"))
        return [model["name"].rpartition("/")[2] for model in body["publisherModels"]]
