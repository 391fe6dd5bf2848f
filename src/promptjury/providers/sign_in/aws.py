"""Signs requests with the access keys that aws-actions/configure-aws-credentials leaves in the environment."""

from functools import cached_property
from typing import TYPE_CHECKING

from promptjury.common.problems import Problem
from promptjury.common.secrets import register_secret
from promptjury.providers.environment import unset, variable
from promptjury.providers.sign_in.base import SignIn

if TYPE_CHECKING:
    from promptjury.providers.transport import Signer


def find_aws_sign_in(region: str) -> SignIn | None:
    return AccessKeys(region) if variable("AWS_ACCESS_KEY_ID") else None


class AccessKeys(SignIn):
    remedy = "check that the AWS credentials have not expired, and that their role has `bedrock:InvokeModel`"

    def __init__(self, region: str) -> None:
        self._region = region
        self._key_id = variable("AWS_ACCESS_KEY_ID")
        self._secret_key = variable("AWS_SECRET_ACCESS_KEY")
        self._session_token = variable("AWS_SESSION_TOKEN")
        for secret in (self._key_id, self._secret_key, self._session_token):
            register_secret(secret)

    def problem(self, provider: str) -> Problem | None:
        if not self._secret_key:
            return unset(provider, "AWS_SECRET_ACCESS_KEY")
        if not self._region:
            return unset(provider, "AWS_REGION")
        return None

    @cached_property
    def signer(self) -> "Signer":
        from requests_aws4auth import AWS4Auth

        token = self._session_token or None
        signer: Signer = AWS4Auth(self._key_id, self._secret_key, self._region, "bedrock", session_token=token)
        return signer
