"""Signs in to Google Cloud from the credentials file that google-github-actions/auth or gcloud wrote."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from promptjury.common.problems import Problem
from promptjury.common.secrets import register_secret
from promptjury.common.text import decode
from promptjury.common.values import as_text, dig
from promptjury.providers.address import is_url
from promptjury.providers.environment import variable
from promptjury.providers.remote import JSON
from promptjury.providers.replies import parse_json
from promptjury.providers.sign_in.base import (
    GITHUB_TOKEN_URL,
    SignIn,
    Token,
    TokenSignIn,
    exchange,
    read_token_file,
    request_token,
)

if TYPE_CHECKING:
    from promptjury.providers.transport import Transport

_FILE_VARIABLE = "GOOGLE_APPLICATION_CREDENTIALS"
_SCOPE = "https://www.googleapis.com/auth/cloud-platform"
_USE_A_TOKEN = "Put an access token in GOOGLE_OAUTH_ACCESS_TOKEN, such as `gcloud auth print-access-token` prints."


class _TokenFormat(Struct):
    subject_token_field_name: str = ""


class _TokenSource(Struct):
    file: str = ""
    url: str = ""
    headers: dict[str, str] = {}
    format: _TokenFormat = msgspec.field(default_factory=_TokenFormat)


class _ExternalAccount(Struct, tag_field="type", tag="external_account"):
    """Workload identity federation."""

    audience: str
    subject_token_type: str
    token_url: str
    credential_source: _TokenSource
    service_account_impersonation_url: str = ""
    quota_project_id: str = ""


class _User(Struct, tag_field="type", tag="authorized_user"):
    """What `gcloud auth application-default login` writes."""

    client_id: str
    client_secret: str
    refresh_token: str
    token_uri: str = "https://oauth2.googleapis.com/token"
    quota_project_id: str = ""


def find_google_sign_in() -> SignIn | None:
    path = variable(_FILE_VARIABLE)
    return CredentialsFile(Path(path)) if path else None


class CredentialsFile(TokenSignIn):
    remedy = "check that the identity has the role roles/aiplatform.user in this project"

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path

    def problem(self, provider: str) -> Problem | None:
        try:
            credentials = self._credentials
        except OSError as error:
            message = f"the file that {_FILE_VARIABLE} names cannot be read: {error.strerror}"
            return Problem(message, "In a workflow, run google-github-actions/auth after actions/checkout.")
        except msgspec.ValidationError:
            message = f"the file that {_FILE_VARIABLE} names is not for workload identity federation or a gcloud login"
            return Problem(message, _USE_A_TOKEN)
        except msgspec.DecodeError:
            return Problem(f"the file that {_FILE_VARIABLE} names is not valid JSON", "Have it written again.")
        if isinstance(credentials, _ExternalAccount) and not _is_allowed(credentials.credential_source):
            message = f"the file that {_FILE_VARIABLE} names takes its identity from neither a file nor this GitHub job"
            return Problem(message, _USE_A_TOKEN)
        return None

    @cached_property
    def _credentials(self) -> _ExternalAccount | _User:
        credentials: _ExternalAccount | _User
        credentials = msgspec.json.decode(decode(self._path.read_bytes()), type=_ExternalAccount | _User)
        if isinstance(credentials, _User):
            register_secret(credentials.client_secret)
            register_secret(credentials.refresh_token)
        else:
            for value in credentials.credential_source.headers.values():
                register_secret(value.removeprefix("Bearer "))
        return credentials

    async def headers(self, http: "Transport") -> dict[str, str]:
        headers = await super().headers(http)
        if self._credentials.quota_project_id:
            headers["x-goog-user-project"] = self._credentials.quota_project_id
        return headers

    async def _fetch(self, http: "Transport") -> Token:
        if isinstance(self._credentials, _User):
            return await _user_token(http, self._credentials)
        return await _federated_token(http, self._credentials)


def _is_allowed(source: _TokenSource) -> bool:
    """Other sources are a cloud's metadata service, or a program to run."""
    if source.file:
        return True
    github = variable(GITHUB_TOKEN_URL)
    return is_url(source.url) and is_url(github) and urlsplit(source.url)[:2] == urlsplit(github)[:2]


async def _user_token(http: "Transport", user: _User) -> Token:
    form = {
        "grant_type": "refresh_token",
        "client_id": user.client_id,
        "client_secret": user.client_secret,
        "refresh_token": user.refresh_token,
    }
    return await exchange(http, user.token_uri, form)


async def _federated_token(http: "Transport", account: _ExternalAccount) -> Token:
    form = {
        "grant_type": "urn:ietf:params:oauth:grant-type:token-exchange",
        "audience": account.audience,
        "scope": _SCOPE,
        "requested_token_type": "urn:ietf:params:oauth:token-type:access_token",
        "subject_token": await _identity_token(http, account.credential_source),
        "subject_token_type": account.subject_token_type,
    }
    token = await exchange(http, account.token_url, form)
    if not account.service_account_impersonation_url:
        return token
    headers = JSON | {"authorization": f"Bearer {token.value}"}
    body = msgspec.json.encode({"scope": [_SCOPE]})
    return await request_token(http, account.service_account_impersonation_url, "accessToken", headers, body)


async def _identity_token(http: "Transport", source: _TokenSource) -> str:
    field = source.format.subject_token_field_name
    if not source.file:
        fetched = await request_token(http, source.url, field or "value", source.headers)
        return fetched.value
    text = read_token_file(source.file)
    token = as_text(dig(parse_json(text), field)) if field else text
    register_secret(token)
    return token
