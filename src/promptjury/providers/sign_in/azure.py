"""Signs in to Microsoft Entra with the identity of a GitHub job, or with a federated token in a file."""

from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode

from promptjury.common.problems import Problem
from promptjury.common.secrets import register_secret
from promptjury.providers.environment import unset, variable
from promptjury.providers.sign_in.base import (
    GITHUB_TOKEN_URL,
    NEEDS_PERMISSION,
    SignIn,
    Token,
    TokenSignIn,
    exchange,
    read_token_file,
    request_token,
)

if TYPE_CHECKING:
    from promptjury.providers.transport import Transport

_AUTHORITY = "https://login.microsoftonline.com"
_AUDIENCE = "api://AzureADTokenExchange"
_SCOPE = "https://cognitiveservices.azure.com/.default"


def find_entra_sign_in() -> SignIn | None:
    return FederatedIdentity() if variable("AZURE_CLIENT_ID") else None


class FederatedIdentity(TokenSignIn):
    remedy = "check that the identity has the role Cognitive Services OpenAI User on this resource"

    def problem(self, provider: str) -> Problem | None:
        if not variable("AZURE_TENANT_ID"):
            return unset(provider, "AZURE_TENANT_ID")
        if not variable(GITHUB_TOKEN_URL) and not variable("AZURE_FEDERATED_TOKEN_FILE"):
            hint = f"{NEEDS_PERMISSION} Outside GitHub, set AZURE_OPENAI_AD_TOKEN or AZURE_OPENAI_API_KEY."
            return Problem(f"the provider `{provider}` has AZURE_CLIENT_ID, but no identity to sign in with", hint)
        return None

    async def _fetch(self, http: "Transport") -> Token:
        authority = variable("AZURE_AUTHORITY_HOST").rstrip("/") or _AUTHORITY
        if "://" not in authority:
            authority = f"https://{authority}"
        form = {
            "grant_type": "client_credentials",
            "client_id": variable("AZURE_CLIENT_ID"),
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": await _identity_token(http),
            "scope": _SCOPE,
        }
        return await exchange(http, f"{authority}/{quote(variable('AZURE_TENANT_ID'))}/oauth2/v2.0/token", form)


async def _identity_token(http: "Transport") -> str:
    file = variable("AZURE_FEDERATED_TOKEN_FILE")
    if file:
        return read_token_file(file)
    job_token = variable("ACTIONS_ID_TOKEN_REQUEST_TOKEN")
    register_secret(job_token)
    url = variable(GITHUB_TOKEN_URL)
    separator = "&" if "?" in url else "?"
    url += separator + urlencode({"audience": _AUDIENCE})
    token = await request_token(http, url, "value", {"authorization": f"Bearer {job_token}"})
    return token.value
