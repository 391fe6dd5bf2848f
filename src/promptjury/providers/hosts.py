"""The services that host models: which protocol each speaks, where, and how it departs from the others."""

from msgspec import Struct


class Host(Struct, frozen=True):
    protocol: str
    """A module of `protocols`."""
    base_url: str = ""
    url_variables: tuple[str, ...] = ()
    """The first of these that is set replaces `base_url`."""
    bare_path: str = ""
    """The path of the API, for a base URL that has none."""
    key_variables: tuple[str, ...] = ()
    key_header: str = "authorization"
    needs_key: bool = True
    price_list: str | None = None
    """Its id in genai-prices."""
    renames: dict[str, str] = {}
    """Its own names for common parameters."""
    takes_schema: bool = True
    takes_pdf: bool = True


_NEW_CAP = {"max_tokens": "max_completion_tokens"}
_CHAT = "openai_chat"


def _openai(protocol: str, renames: dict[str, str]) -> Host:
    url, key = "https://api.openai.com/v1", ("OPENAI_API_KEY",)
    return Host(protocol, url, ("OPENAI_BASE_URL",), key_variables=key, price_list="openai", renames=renames)


HOSTS = {
    "openai": _openai(_CHAT, _NEW_CAP),
    "openai-responses": _openai("openai_responses", {"max_tokens": "max_output_tokens"}),
    "openai-compatible": Host(_CHAT, needs_key=False),
    "anthropic": Host(
        "anthropic",
        "https://api.anthropic.com",
        ("ANTHROPIC_BASE_URL",),
        key_variables=("ANTHROPIC_API_KEY",),
        key_header="x-api-key",
        price_list="anthropic",
        renames={"stop": "stop_sequences"},
    ),
    "google": Host(
        "gemini",
        "https://generativelanguage.googleapis.com",
        ("GOOGLE_GEMINI_BASE_URL",),
        bare_path="/v1beta",
        key_variables=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        key_header="x-goog-api-key",
        price_list="google",
        renames={"max_tokens": "max_output_tokens", "stop": "stop_sequences"},
    ),
    "ollama": Host(
        "ollama",
        "http://127.0.0.1:11434",
        ("OLLAMA_HOST",),
        key_variables=("OLLAMA_API_KEY",),
        needs_key=False,
        renames={"max_tokens": "num_predict"},
        takes_pdf=False,
    ),
    "azure": Host(
        _CHAT,
        url_variables=("AZURE_OPENAI_ENDPOINT",),
        bare_path="/openai/v1",
        key_variables=("AZURE_OPENAI_API_KEY",),
        key_header="api-key",
        price_list="azure",
        renames=_NEW_CAP,
    ),
    "bedrock": Host(
        _CHAT,
        "https://bedrock-runtime.${AWS_REGION}.amazonaws.com/openai/v1",
        key_variables=("AWS_BEARER_TOKEN_BEDROCK",),
        price_list="aws",
        renames=_NEW_CAP,
    ),
    "mistral": Host(
        _CHAT,
        "https://api.mistral.ai/v1",
        key_variables=("MISTRAL_API_KEY",),
        price_list="mistral",
        renames={"seed": "random_seed"},
    ),
    "deepseek": Host(
        _CHAT,
        "https://api.deepseek.com",
        key_variables=("DEEPSEEK_API_KEY",),
        price_list="deepseek",
        takes_schema=False,
        takes_pdf=False,
    ),
    "xai": Host(
        _CHAT,
        "https://api.x.ai/v1",
        key_variables=("XAI_API_KEY",),
        price_list="x-ai",
        renames=_NEW_CAP,
        takes_pdf=False,
    ),
    "groq": Host(
        _CHAT,
        "https://api.groq.com/openai/v1",
        key_variables=("GROQ_API_KEY",),
        price_list="groq",
        renames=_NEW_CAP,
        takes_pdf=False,
    ),
    "together": Host(
        _CHAT,
        "https://api.together.ai/v1",
        key_variables=("TOGETHER_API_KEY",),
        price_list="together",
        takes_pdf=False,
    ),
    "openrouter": Host(
        _CHAT, "https://openrouter.ai/api/v1", key_variables=("OPENROUTER_API_KEY",), price_list="openrouter"
    ),
}

ALIASES = {"gemini": "google", "azure-openai": "azure"}
