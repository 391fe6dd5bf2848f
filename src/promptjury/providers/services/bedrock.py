"""Amazon Bedrock, which serves each family of models over a different API."""

import re
from decimal import Decimal
from functools import cached_property
from urllib.parse import quote

from promptjury.common.settings import JsonObject
from promptjury.model.messages import Request, Usage
from promptjury.providers.environment import filled, first_variable
from promptjury.providers.protocols.anthropic import Anthropic
from promptjury.providers.protocols.base import Protocol
from promptjury.providers.protocols.converse import Converse
from promptjury.providers.protocols.openai_chat import OpenAIChat
from promptjury.providers.services.base import ModelService
from promptjury.providers.sign_in.aws import find_aws_sign_in
from promptjury.providers.sign_in.base import SignIn

_CONVERSE_MODELS = re.compile(r"^arn:|\b(amazon|meta|mistral|cohere|ai21|writer)\.|\bdeepseek\.r1")
_CLAUDE_WITH_SCHEMAS = re.compile(r"claude-(haiku|sonnet|opus)-4-[56]")
"""Bedrock enforces an output schema for these, and refuses one for the models before and after them."""


class _ClaudeOnBedrock(Anthropic):
    fetched_kinds = ()

    def path(self, model: str) -> str:
        return f"/model/{quote(model, safe='')}/invoke"

    def encode(self, request: Request) -> JsonObject:
        body = super().encode(request)
        del body["model"]
        return {"anthropic_version": "bedrock-2023-05-31"} | body

    def _enforced_schema(self, schema: JsonObject, model: str) -> JsonObject | None:
        return super()._enforced_schema(schema, model) if _CLAUDE_WITH_SCHEMAS.search(model) else None


class _ChatOnBedrock(OpenAIChat):
    def path(self, model: str) -> str:
        return "/openai/v1/chat/completions"


class Bedrock(ModelService):
    protocol_type = _ChatOnBedrock
    keyless_hint = "To sign in with no stored key, run aws-actions/configure-aws-credentials in an earlier step."

    def price(self, model: str, usage: Usage | None) -> Decimal | None:
        return super().price(model.rpartition("/")[2], usage)  # an ARN ends with the model's id

    def _protocol(self, request: Request) -> Protocol:
        if "anthropic." in request.model:
            return _ClaudeOnBedrock(self.host, self.root)
        if _CONVERSE_MODELS.search(request.model):
            return Converse(self.host, self.root)
        return super()._protocol(request)

    @cached_property
    def _region(self) -> str:
        in_url = re.search(r"\.([a-z]{2}(?:-[a-z]+)+-\d)\.", filled(self.config.base_url or ""))
        if in_url:
            return in_url[1]
        return filled(self.config.region or "") or first_variable("AWS_REGION", "AWS_DEFAULT_REGION")

    def _default_url(self) -> str:
        region = self.config.region or self._region
        return f"https://bedrock-runtime.{region}.amazonaws.com" if region else ""

    def _api_root(self, url: str) -> str:
        return url.removesuffix("/chat/completions").removesuffix("/openai/v1")

    def _url(self, path: str) -> str:
        if self._address.url.endswith("/v1"):  # the entry names another root for Chat Completions
            path = path.removeprefix("/openai/v1")
        return super()._url(path)

    def _find_sign_in(self) -> SignIn | None:
        return find_aws_sign_in(self._region)

    async def _list_models(self) -> list[str]:
        """Most models are called through an inference profile, and the others by their own id."""
        root = self._address.url.replace("//bedrock-runtime", "//bedrock")
        models = await self._get(f"{root}/foundation-models?byInferenceType=ON_DEMAND&byOutputModality=TEXT")
        profiles = await self._get(f"{root}/inference-profiles?maxResults=1000")
        names = [model["modelId"] for model in models["modelSummaries"]]
        return names + [profile["inferenceProfileId"] for profile in profiles["inferenceProfileSummaries"]]
