"""The services that host models: where each one is, how to sign in to it, and how it differs from the others."""

from msgspec import Struct
from msgspec.structs import replace


class Host(Struct, frozen=True, kw_only=True):
    service: str = "compatible.Compatible"
    """The module and the class, in `services`, that reach it."""
    base_url: str = ""
    url_variables: tuple[str, ...] = ()
    """The first of these that is set replaces `base_url`."""
    key_variables: tuple[str, ...] = ()
    key_header: str = "authorization"
    token_variables: tuple[str, ...] = ()
    """These hold a short-lived token, which is sent as `Authorization: Bearer` when there is no key."""
    header_variables: dict[str, str] = {}
    """Headers that are sent if the variable is set."""
    needs_key: bool = True
    setting_variables: dict[str, str] = {}
    """For each key of an entry that it cannot do without, the variable that can stand in for that key."""
    price_list: str | None = None
    """Its id in genai-prices."""
    renames: dict[str, str] = {}
    """Its own names for parameters of Chat Completions."""
    schema_models: str = ""
    """A pattern for the models that can enforce an output schema. The others get JSON mode."""
    compiles_grammars: bool = False
    """It may be a server such as llama.cpp, which cannot compile every schema."""
    pdf_part: str | None = "file"
    """The type of the content part that carries a PDF, or None if it takes no PDF."""
    has_embeddings: bool = True
    needs_reasoning_back: bool = False
    """It refuses an assistant's turn that lacks `reasoning_content`, in a conversation with tools."""


_NEWER_TOKEN_CAP = {"max_tokens": "max_completion_tokens"}
_NO_MODEL = "(?!)"

_OPENAI = Host(
    service="openai.OpenAI",
    base_url="https://api.openai.com/v1",
    url_variables=("OPENAI_BASE_URL",),
    key_variables=("OPENAI_API_KEY",),
    header_variables={"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"},
    price_list="openai",
    renames=_NEWER_TOKEN_CAP,
)

HOSTS = {
    "openai": _OPENAI,
    "openai-responses": replace(_OPENAI, service="openai.OpenAIResponsesOnly"),
    "openai-compatible": Host(service="openai.OpenAI", needs_key=False, compiles_grammars=True),
    "anthropic": Host(
        service="anthropic.AnthropicService",
        base_url="https://api.anthropic.com",
        url_variables=("ANTHROPIC_BASE_URL",),
        key_variables=("ANTHROPIC_API_KEY",),
        key_header="x-api-key",
        token_variables=("ANTHROPIC_AUTH_TOKEN",),
        price_list="anthropic",
    ),
    "google": Host(
        service="google.Google",
        base_url="https://generativelanguage.googleapis.com",
        url_variables=("GOOGLE_GEMINI_BASE_URL",),
        key_variables=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        key_header="x-goog-api-key",
        price_list="google",
    ),
    "ollama": Host(
        service="ollama.OllamaService",
        base_url="http://127.0.0.1:11434",
        url_variables=("OLLAMA_HOST",),
        key_variables=("OLLAMA_API_KEY",),
        needs_key=False,
        pdf_part=None,
    ),
    "azure": Host(
        service="azure.Azure",
        url_variables=("AZURE_OPENAI_ENDPOINT",),
        key_variables=("AZURE_OPENAI_API_KEY",),
        key_header="api-key",
        setting_variables={"base_url": "AZURE_OPENAI_ENDPOINT"},
        token_variables=("AZURE_OPENAI_AD_TOKEN",),
        price_list="azure",
        renames=_NEWER_TOKEN_CAP,
    ),
    "bedrock": Host(
        service="bedrock.Bedrock",
        url_variables=("AWS_ENDPOINT_URL_BEDROCK_RUNTIME",),
        key_variables=("AWS_BEARER_TOKEN_BEDROCK",),
        setting_variables={"region": "AWS_REGION"},
        price_list="aws",
        has_embeddings=False,
        renames=_NEWER_TOKEN_CAP,
    ),
    "vertex": Host(
        service="vertex.Vertex",
        url_variables=("GOOGLE_VERTEX_BASE_URL",),
        key_variables=("GOOGLE_OAUTH_ACCESS_TOKEN", "CLOUDSDK_AUTH_ACCESS_TOKEN"),
        setting_variables={"project": "GOOGLE_CLOUD_PROJECT"},
        price_list="google",
        has_embeddings=False,
    ),
    "mistral": Host(
        base_url="https://api.mistral.ai/v1",
        key_variables=("MISTRAL_API_KEY",),
        price_list="mistral",
        renames={"seed": "random_seed"},
        pdf_part="document_url",
    ),
    "deepseek": Host(
        base_url="https://api.deepseek.com",
        key_variables=("DEEPSEEK_API_KEY",),
        price_list="deepseek",
        has_embeddings=False,
        schema_models=_NO_MODEL,
        pdf_part=None,
        needs_reasoning_back=True,
    ),
    "xai": Host(
        base_url="https://api.x.ai/v1",
        key_variables=("XAI_API_KEY",),
        price_list="x-ai",
        has_embeddings=False,
        renames=_NEWER_TOKEN_CAP,
        pdf_part=None,
    ),
    "groq": Host(
        base_url="https://api.groq.com/openai/v1",
        key_variables=("GROQ_API_KEY",),
        price_list="groq",
        has_embeddings=False,
        renames=_NEWER_TOKEN_CAP,
        schema_models=r"gpt-oss|qwen3\.|kimi-k2|llama-4|muse-spark",
        pdf_part=None,
    ),
    "together": Host(
        base_url="https://api.together.ai/v1",
        key_variables=("TOGETHER_API_KEY",),
        price_list="together",
        pdf_part=None,
    ),
    "openrouter": Host(
        service="openrouter.OpenRouter",
        base_url="https://openrouter.ai/api/v1",
        key_variables=("OPENROUTER_API_KEY",),
        price_list="openrouter",
    ),
}

ALIASES = {"gemini": "google", "azure-openai": "azure"}
