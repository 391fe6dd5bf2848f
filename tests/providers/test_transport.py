"""What crosses the wire: TLS, proxies, compression, damaged text and secrets."""

import gzip
import json
import shutil
import ssl
import subprocess
from pathlib import Path

import certifi
import msgspec
import pytest
from support.ollama import free_port
from support.wire_server import Answer, WireServer, chat, compatible, complete, provider

from promptjury.common.values import digest
from promptjury.providers.errors import CallError


@pytest.fixture
def private_tls(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("`openssl` is not on PATH")
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key -out cert"
    extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"
    subprocess.run(f"{make} {extensions}".split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    server = WireServer(context)
    yield server
    server.close()


def test_a_private_certificate_is_trusted_only_through_ssl_cert_file(private_tls, tmp_path, monkeypatch):
    with pytest.raises(CallError, match=r"certificate.*SSL_CERT_FILE"):
        complete(compatible(private_tls, max_retries=0))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
    assert complete(compatible(private_tls)).text == "Mars"


def test_a_file_with_only_a_private_authority_keeps_the_public_ones(private_tls, tmp_path, monkeypatch):
    """The server's certificate stands in for a public authority's, at the end of the real bundle."""
    public = Path(certifi.where()).read_text()
    (tmp_path / "public.pem").write_text(public + (tmp_path / "cert").read_text())
    (tmp_path / "private.pem").write_text(
        public.partition("-----END CERTIFICATE-----")[0] + "-----END CERTIFICATE-----"
    )
    monkeypatch.setattr(certifi, "where", lambda: str(tmp_path / "public.pem"))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "private.pem"))
    assert complete(compatible(private_tls, max_retries=0)).text == "Mars"


@pytest.mark.parametrize("no_proxy", ["127.0.0.1,fd00::/8", "[::1],127.0.0.1"])
def test_a_runners_no_proxy_list_is_understood(wire, monkeypatch, no_proxy):
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert complete(compatible(wire, max_retries=0)).text == "Mars"


def test_a_password_in_the_url_is_sent_as_basic_authentication(wire):
    complete(provider(type="openai-compatible", base_url=wire.url.replace("//", "//me:pw@")))
    assert wire.seen[0].headers["authorization"] == "Basic bWU6cHc="


def test_the_proxy_variables_are_obeyed(wire, monkeypatch):
    behind = f"http://127.0.0.1:{free_port()}"
    monkeypatch.setenv("HTTP_PROXY", wire.url)
    monkeypatch.setenv("NO_PROXY", "")
    complete(provider(type="openai-compatible", base_url=behind))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    complete(compatible(wire))
    assert [seen.path for seen in wire.seen] == [f"{behind}/chat/completions", "/v1/chat/completions"]


def test_a_compressed_reply_is_read_and_capped_by_its_real_size(wire):
    bodies = [json.dumps(chat(text)).encode() for text in ("Mars", "x" * 17_000_000)]
    wire.script(*(Answer(200, gzip.compress(body), {"content-encoding": "gzip"}) for body in bodies))
    assert complete(compatible(wire)).text == "Mars"
    with pytest.raises(CallError, match="larger than 16 MiB"):
        complete(compatible(wire))


def with_arguments(arguments):
    return chat("a\ud800b", tool_calls=[{"id": "\udc00", "function": {"name": "f", "arguments": arguments}}])


def test_whatever_is_replied_can_be_stored(wire):
    wire.script(with_arguments('{"\\ud800": NaN, "big": 1e999}') | {"usage": {"prompt_tokens": "many"}})
    reply = complete(compatible(wire))
    assert reply.text == "a\ufffdb"
    assert reply.tool_calls[0].arguments == {"\ufffd": None, "big": None}
    assert msgspec.json.decode(msgspec.json.encode(reply), type=type(reply)) == reply
    wire.script(with_arguments("[" * 200 + "]" * 200))
    with pytest.raises(CallError, match="nested more than 100"):
        complete(compatible(wire))


@pytest.mark.parametrize(
    "body", [chat(7), chat(["a"]), chat(reasoning=[1]), chat(tool_calls=[3]), [], None, "[" * 9999]
)
def test_a_reply_of_the_wrong_shape_is_an_error(wire, body):
    wire.script(Answer(200, body))
    with pytest.raises(CallError, match="not what the API defines"):
        complete(compatible(wire, max_retries=0))


@pytest.mark.parametrize(
    "entry",
    [
        {"api_key_env": "VALUE"},
        {"headers": {"X-Api-Key": "${VALUE}"}},
        {"headers": {"Authorization": "Bearer THE_KEY"}},
        {"headers": {"X-Other": "{{env.FAKE_KEY}}"}},
        {"base_url": "${URL}/v1?key=${VALUE}"},
    ],
)
def test_a_key_that_is_echoed_is_hidden(wire, monkeypatch, entry):
    key = f"sk-canary/{digest(entry, 8)}"  # a secret stays hidden once it is known, so each entry has its own
    entry = json.loads(json.dumps(entry).replace("THE_KEY", key))
    for name, value in {"VALUE": key, "FAKE_KEY": key, "URL": wire.url}.items():
        monkeypatch.setenv(name, value)
    target = provider(**{"type": "openai-compatible", "base_url": wire.url} | entry)
    wire.script(chat(f"got {key}", reasoning=key), Answer(400, "x" * 1480 + key))
    reply = complete(target)
    with pytest.raises(CallError) as failure:
        complete(target)
    assert key in f"{wire.seen[0].headers} {wire.seen[0].path}"
    assert reply.text == "got [hidden]"
    assert reply.thinking == "[hidden]"
    assert "sk-c" not in f"{failure.value} {target.endpoint}"


@pytest.mark.parametrize("key", ["x", "ollama", "anything"])
def test_a_dummy_key_and_harmless_values_leave_the_output_alone(wire, monkeypatch, key):
    for name, value in {"KEY": key, "URL": wire.url, "ROUTE": "claude-sonnet-4-5-20250929"}.items():
        monkeypatch.setenv(name, value)
    text = f"ollama can fix anything at {wire.url} with claude-sonnet-4-5-20250929"
    wire.script(chat(text))
    target = provider(type="openai-compatible", base_url="${URL}", api_key_env="KEY", headers={"x-route": "${ROUTE}"})
    assert complete(target).text == text


def test_an_error_names_the_url_without_its_credentials():
    place = f"127.0.0.1:{free_port()}"
    target = provider(type="openai-compatible", base_url=f"http://me:pw@{place}?sig=abc", max_retries=0)
    with pytest.raises(CallError, match=f"cannot connect to http://{place}/chat/completions: Connection refused"):
        complete(target)
