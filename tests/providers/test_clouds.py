"""Bedrock, Vertex AI and Azure, with no stored key. Each cloud's own library says what a request must be."""

import asyncio
import json
from decimal import Decimal
from hashlib import sha256
from urllib.parse import parse_qsl, unquote

import pytest
from support.wire_calls import CLOSED, NOVA
from support.wire_replies import spelt
from support.wire_server import Answer, ask, complete, complete_all, list_models, provider
from support.wire_specs import bedrock_operation, check_request

from promptjury.providers.errors import CallError, Halted

CLAUDE = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
PROFILE = "arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/a1b2"
AWS_KEYS = {
    "AWS_ACCESS_KEY_ID": "ASIA0CANARY0EXAMPLE0",
    "AWS_SECRET_ACCESS_KEY": "canary/secret+0123456789",
    "AWS_SESSION_TOKEN": "canary-session-0123456789==",
}


@pytest.fixture
def export(monkeypatch):
    def export(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))

    return export


def form(seen):
    return dict(parse_qsl(seen.data.decode()))


@pytest.fixture
def bedrock(wire, export):
    export(AWS_REGION="eu-west-1", AWS_ENDPOINT_URL_BEDROCK_RUNTIME=wire.url, **AWS_KEYS)
    return provider(type="bedrock")


def botocore_signature(seen, url):
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials

    names = seen.headers["authorization"].partition("SignedHeaders=")[2].partition(",")[0].split(";")
    assert {"host", "x-amz-date", "x-amz-security-token"} <= set(names)
    headers = {name: seen.headers[name] for name in names if name != "x-amz-content-sha256"}
    if "x-amz-content-sha256" in names:
        headers["x-amz-content-sha256"] = sha256(seen.data).hexdigest()
    request = AWSRequest(seen.method, url + seen.path, headers, seen.data)
    request.context["timestamp"] = seen.headers["x-amz-date"]
    signer = SigV4Auth(Credentials(*AWS_KEYS.values()), "bedrock", "eu-west-1")
    return signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request)


@pytest.mark.parametrize(
    ("model", "protocol"),
    [(CLAUDE, "anthropic"), (NOVA, "converse"), (PROFILE, "converse"), ("openai.gpt-oss-20b-1:0", "chat")],
)
def test_a_bedrock_request_has_the_signature_that_botocore_gives_it(bedrock, wire, model, protocol):
    wire.script(spelt(protocol))
    assert complete(bedrock, ask(model=model)).text == "Mars"
    [seen] = wire.seen
    assert seen.headers["authorization"].endswith(f"Signature={botocore_signature(seen, wire.url)}")


@pytest.mark.parametrize("model", [NOVA, PROFILE])
def test_nova_gets_the_request_that_botocore_sends(bedrock, wire, model):
    from botocore.serialize import create_serializer

    wire.script(spelt("converse"))
    complete(bedrock, ask("Hi", model, parameters={"max_tokens": 9}))
    arguments = {"messages": [{"role": "user", "content": [{"text": "Hi"}]}], "inferenceConfig": {"maxTokens": 9}}
    serializer = create_serializer("rest-json")
    theirs = serializer.serialize_to_request(arguments | {"modelId": model}, bedrock_operation("Converse"))
    assert wire.seen[0].path == theirs["url_path"]
    assert wire.seen[0].body == json.loads(theirs["body"])


def test_claude_on_bedrock_gets_the_request_that_anthropics_sdk_sends(wire, export):
    from anthropic import AnthropicBedrock

    export(AWS_BEARER_TOKEN_BEDROCK="canary-bearer-0123", AWS_REGION="eu-west-1")
    wire.script(spelt("anthropic"))
    AnthropicBedrock(base_url=wire.url).messages.create(
        model=CLAUDE, max_tokens=9, messages=[{"role": "user", "content": "Hi"}]
    )
    reply = complete(provider(type="bedrock", base_url=wire.url), ask("Hi", CLAUDE, parameters={"max_tokens": 9}))
    theirs, ours = wire.seen
    assert unquote(ours.path) == unquote(theirs.path)
    assert ours.body == theirs.body | {"anthropic_version": "bedrock-2023-05-31"}  # the SDK's own refuses a temperature
    assert ours.headers["authorization"] == theirs.headers["authorization"]
    assert reply.cost_usd == Decimal("0.0007062")


@pytest.mark.parametrize(("model", "field"), [(CLAUDE, "output_config"), ("global.anthropic.claude-opus-5", "system")])
def test_bedrock_is_asked_to_enforce_a_schema_only_where_it_can(bedrock, wire, model, field):
    wire.script(spelt("anthropic"))
    complete(bedrock, ask(model=model, output_schema=CLOSED))
    assert wire.seen[0].body.keys() & {"output_config", "system"} == {field}


def test_bedrock_lists_its_models_and_inference_profiles(bedrock, wire):
    wire.script(
        {"modelSummaries": [{"modelId": NOVA}]}, {"inferenceProfileSummaries": [{"inferenceProfileId": CLAUDE}]}
    )
    assert list_models(bedrock) == [NOVA, CLAUDE]
    for seen, name in zip(wire.seen, ["ListFoundationModels", "ListInferenceProfiles"], strict=True):
        assert seen.path.partition("?")[0] == bedrock_operation(name, "bedrock").http["requestUri"]
        assert seen.headers["authorization"].endswith(botocore_signature(seen, wire.url))


def test_aws_credentials_that_an_error_quotes_are_hidden(bedrock, wire):
    wire.script(Answer(403, {"message": f"The canonical string was {AWS_KEYS['AWS_SESSION_TOKEN']}"}))
    with pytest.raises(CallError, match=r"was \[hidden\]; check that the AWS credentials have not expired"):
        complete(bedrock, ask(model=NOVA))


@pytest.mark.parametrize(
    ("entry", "variables", "url"),
    [
        ({"type": "bedrock"}, {"AWS_DEFAULT_REGION": "us-east-2"}, "https://bedrock-runtime.us-east-2.amazonaws.com"),
        ({"type": "bedrock", "region": "eu-west-1"}, {}, "https://bedrock-runtime.eu-west-1.amazonaws.com"),
        ({"type": "vertex"}, {}, "https://aiplatform.googleapis.com"),
        ({"type": "vertex", "region": "eu"}, {}, "https://aiplatform.eu.rep.googleapis.com"),
        ({"type": "vertex"}, {"GOOGLE_CLOUD_LOCATION": "us-east5"}, "https://us-east5-aiplatform.googleapis.com"),
    ],
)
def test_the_region_decides_the_address(export, entry, variables, url):
    export(**variables)
    assert provider(**entry).endpoint.split()[1] == url


@pytest.fixture
def vertex(wire, export):
    export(GOOGLE_CLOUD_PROJECT="acme", GOOGLE_VERTEX_BASE_URL=wire.url)
    return provider(type="vertex")


def test_gemini_on_vertex_gets_the_request_that_googles_sdk_sends(vertex, wire, export):
    from google import genai
    from google.oauth2.credentials import Credentials

    export(GOOGLE_OAUTH_ACCESS_TOKEN="ya29.canary")
    wire.script(spelt("gemini"))
    options = {"base_url": wire.url, "api_version": "v1"}
    credentials = Credentials("ya29.canary")
    client = genai.Client(
        vertexai=True, project="acme", location="global", credentials=credentials, http_options=options
    )
    client.models.generate_content(model="gemini-2.5-flash", contents="Hi", config={"max_output_tokens": 9})
    reply = complete(provider(type="vertex"), ask("Hi", "gemini-2.5-flash", parameters={"max_tokens": 9}))
    theirs, ours = wire.seen
    assert ours.path == theirs.path
    assert ours.body == theirs.body
    assert ours.headers["authorization"] == theirs.headers["authorization"]
    assert reply.cost_usd > 0


def test_claude_on_vertex_gets_the_request_that_anthropics_sdk_sends(vertex, wire, export):
    from anthropic import AnthropicVertex

    export(GOOGLE_OAUTH_ACCESS_TOKEN="ya29.canary")
    wire.script(spelt("anthropic"))
    model = "claude-sonnet-4-5@20250929"
    client = AnthropicVertex(region="global", project_id="acme", access_token="ya29.canary", base_url=f"{wire.url}/v1")
    client.messages.create(model=model, max_tokens=9, messages=[{"role": "user", "content": "Hi"}])
    complete(provider(type="vertex"), ask("Hi", model, parameters={"max_tokens": 9}))
    theirs, ours = wire.seen
    assert ours.path == theirs.path
    assert ours.body == theirs.body | {"anthropic_version": "vertex-2023-10-16"}  # the SDK's own refuses a temperature


def test_an_open_model_on_vertex_takes_chat_completions(vertex, wire, export):
    export(GOOGLE_OAUTH_ACCESS_TOKEN="ya29.canary")
    complete(provider(type="vertex"), ask(model="meta/llama-4-scout"))
    assert wire.seen[0].path == "/v1/projects/acme/locations/global/endpoints/openapi/chat/completions"
    check_request("chat", wire.seen[0].body)


@pytest.fixture
def github_job(wire, export):
    """A job that may ask for an identity token. The server plays GitHub, both token services and the models."""

    def respond(seen):
        if seen.path.startswith("/identity"):
            return {"value": "canary.identity.jwt"}
        if seen.path.endswith("/token"):
            return {"access_token": "canary-exchanged-0123", "expires_in": 3599, "token_type": "Bearer"}
        if seen.path.endswith(":generateAccessToken"):
            return {"accessToken": "canary-impersonated-0123", "expireTime": "2100-01-01T00:00:00Z"}
        return spelt("gemini" if "generateContent" in seen.path else "chat")

    wire.respond = respond
    export(ACTIONS_ID_TOKEN_REQUEST_URL=f"{wire.url}/identity?api-version=2.0")
    export(ACTIONS_ID_TOKEN_REQUEST_TOKEN="canary-job-0123")


@pytest.fixture
def credentials_file(wire, export, tmp_path):
    """Write the file as google-github-actions/auth does."""

    def write(**changes):
        content = {
            "type": "external_account",
            "audience": "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/ci/providers/github",
            "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
            "token_url": f"{wire.url}/v1/token",
            "credential_source": {
                "url": f"{wire.url}/identity?api-version=2.0&audience=google",
                "headers": {"Authorization": "Bearer canary-job-0123"},
                "format": {"type": "json", "subject_token_field_name": "value"},
            },
        } | changes
        (tmp_path / "credentials.json").write_text(json.dumps(content))
        export(GOOGLE_APPLICATION_CREDENTIALS=tmp_path / "credentials.json")
        return content

    return write


def test_a_github_job_signs_in_to_google_once_and_as_google_auth_does(vertex, wire, github_job, credentials_file):
    from google.auth import identity_pool
    from google.auth.transport.requests import Request
    from google.oauth2 import sts

    scopes = ["https://www.googleapis.com/auth/cloud-platform"]
    theirs = identity_pool.Credentials.from_info(credentials_file(), scopes=scopes)
    subject_token = theirs.retrieve_subject_token(Request())
    their_identity = wire.seen.pop()

    complete_all(vertex, [ask()] * 5)
    identity, exchange, *calls = wire.seen
    assert identity.path == their_identity.path
    assert identity.headers["authorization"] == their_identity.headers["authorization"]
    assert [seen.headers["authorization"] for seen in calls] == ["Bearer canary-exchanged-0123"] * 5

    sts.Client(f"{wire.url}/v1/token").exchange_token(
        Request(),
        grant_type="urn:ietf:params:oauth:grant-type:token-exchange",
        subject_token=subject_token,
        subject_token_type=theirs.info["subject_token_type"],
        audience=theirs.info["audience"],
        scopes=scopes,
        requested_token_type="urn:ietf:params:oauth:token-type:access_token",
    )
    assert form(exchange) == form(wire.seen[-1])


def test_a_service_account_is_impersonated_if_the_file_names_one(vertex, wire, github_job, credentials_file):
    credentials_file(service_account_impersonation_url=f"{wire.url}/v1/serviceAccounts/ci:generateAccessToken")
    complete(vertex)
    tokens = [seen.headers["authorization"] for seen in wire.seen[2:]]
    assert tokens == ["Bearer canary-exchanged-0123", "Bearer canary-impersonated-0123"]


def test_a_gcloud_login_is_refreshed_and_names_its_quota_project(vertex, wire, github_job, credentials_file):
    user = {"client_id": "c", "client_secret": "s", "refresh_token": "r", "quota_project_id": "acme"}
    credentials_file(type="authorized_user", token_uri=f"{wire.url}/token", **user)
    complete(vertex)
    assert form(wire.seen[0])["refresh_token"] == "r"
    assert wire.seen[1].headers["x-goog-user-project"] == "acme"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda url: {"credential_source": {"url": url.replace("127.0.0.1", "localhost")}}, "neither a file nor this"),
        (lambda url: {"credential_source": {"executable": {"command": "true"}}}, "neither a file nor this"),
        (lambda url: {"type": "service_account"}, "GOOGLE_OAUTH_ACCESS_TOKEN"),
    ],
)
def test_credentials_from_anywhere_else_are_never_fetched(vertex, wire, github_job, credentials_file, change, words):
    credentials_file(**change(wire.url))
    with pytest.raises(Halted, match=words):
        complete(vertex)
    assert wire.seen == []


@pytest.fixture
def azure(wire, export):
    export(AZURE_OPENAI_ENDPOINT=wire.url, AZURE_AUTHORITY_HOST=wire.url, AZURE_CLIENT_ID="app", AZURE_TENANT_ID="acme")
    return provider(type="azure")


def test_a_github_job_signs_in_to_azure(azure, wire, github_job):
    complete(azure)
    identity, exchange, call = wire.seen
    assert identity.path == "/identity?api-version=2.0&audience=api%3A%2F%2FAzureADTokenExchange"
    assert exchange.path == "/acme/oauth2/v2.0/token"
    assert form(exchange) == {
        "grant_type": "client_credentials",
        "client_id": "app",
        "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
        "client_assertion": "canary.identity.jwt",
        "scope": "https://cognitiveservices.azure.com/.default",
    }
    assert call.headers["authorization"] == "Bearer canary-exchanged-0123"


def test_a_token_is_renewed_from_its_file_before_it_expires(azure, wire, export, tmp_path):
    async def respond(seen):
        if seen.path.endswith("/token"):
            return {"access_token": f"for-{form(seen)['client_assertion']}", "expires_in": 1}
        (tmp_path / "token").write_text("second\n")
        await asyncio.sleep(0.85 if len(wire.seen) == 2 else 0)
        return spelt("chat")

    wire.respond = respond
    (tmp_path / "token").write_text("first\n")
    export(AZURE_FEDERATED_TOKEN_FILE=tmp_path / "token")
    complete_all(azure, [ask(), ask()], in_flight=1)
    assert [seen.headers["authorization"] for seen in wire.seen[1::2]] == ["Bearer for-first", "Bearer for-second"]


def test_a_refused_sign_in_stops_the_provider_after_one_try(azure, wire, github_job):
    refusal = {"error": "invalid_client", "error_description": "AADSTS700213: No match for canary.identity.jwt"}
    wire.script({"value": "canary.identity.jwt"}, Answer(401, refusal))
    results = complete_all(azure, [ask()] * 20)
    assert len(wire.seen) == 2
    assert {type(result) for result in results} == {Halted}
    assert "No match for [hidden]; check that the cloud trusts this repository" in str(results[0])


def test_a_job_without_the_permission_is_told_so_before_any_call(azure):
    assert "id-token: write" in azure.missing_setup().hint


def test_an_entry_that_names_its_key_uses_no_other_credentials(wire, github_job, export):
    export(AZURE_CLIENT_ID="app", AZURE_TENANT_ID="acme", AZURE_OPENAI_AD_TOKEN="t")
    target = provider(type="azure", base_url=wire.url, api_key_env="OTHER_KEY")
    assert "needs OTHER_KEY" in target.missing_setup().message
