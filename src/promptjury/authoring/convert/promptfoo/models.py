"""Turns a promptfoo model provider into PROVIDER/MODEL, its parameters and, if it needs one, a provider entry."""

import re
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from promptjury.authoring.convert.conversion import items_at, slug
from promptjury.authoring.convert.github_prompt import GITHUB_MODELS
from promptjury.authoring.convert.promptfoo.config import Config
from promptjury.common.problems import Problem
from promptjury.syntax.nodes import Node

DEFAULT_MAX_TOKENS = 1024

_BUILT_IN = {
    **{name: name for name in ("openai", "anthropic", "google", "vertex", "ollama", "azure", "bedrock")},
    **{name: name for name in ("mistral", "deepseek", "xai", "groq", "openrouter")},
    "azureopenai": "azure",
    "palm": "google",
    "togetherai": "together",
}
_COMPATIBLE = {
    "cerebras": ("https://api.cerebras.ai/v1", "CEREBRAS_API_KEY"),
    "fireworks": ("https://api.fireworks.ai/inference/v1", "FIREWORKS_API_KEY"),
    "github": (GITHUB_MODELS["base_url"], GITHUB_MODELS["api_key_env"]),
    "huggingface": ("https://router.huggingface.co/v1", "HF_TOKEN"),
    "litellm": ("http://localhost:4000", "LITELLM_API_KEY"),
    "perplexity": ("https://api.perplexity.ai", "PERPLEXITY_API_KEY"),
}
_CHAT_KINDS = ("chat", "messages", "responses", "converse", "embedding", "embeddings")
_OTHER_KINDS = (
    "assistant",
    "completion",
    "image",
    "realtime",
    "moderation",
    "agents",
    "live",
    "video",
    "kb",
    "chatkit",
)
_CODING_AGENTS = ("claude-agent-sdk", "claude-code", "codex-sdk", "codex", "codex-app-server")

_CONNECTION_KEYS = {"apiBaseUrl", "apiHost", "apiKey", "apiKeyEnvar", "apiKeyRequired", "headers", "timeout"}
_NO_EFFECT_KEYS = {
    *("showThinking", "omitDefaults", "cost", "inputCost", "outputCost", "maxRetries", "stream"),
    *("apiVersion", "deployment", "deploymentName"),
}
_PARAMETERS = {
    *("temperature", "max_tokens", "max_completion_tokens", "top_p", "top_k", "seed", "stop", "response_format"),
    *("presence_penalty", "frequency_penalty", "reasoning_effort", "reasoning", "verbosity", "tool_choice"),
    *("thinking", "think", "num_ctx", "repeat_penalty", "keep_alive", "format", "instructions", "service_tier"),
    *("user", "store", "safetySettings", "thinkingConfig", "responseMimeType", "responseSchema"),
}
_RENAMED_PARAMETERS = {
    **dict.fromkeys(("maxOutputTokens", "max_output_tokens", "num_predict"), "max_tokens"),
    **dict.fromkeys(("stopSequences", "stop_sequences"), "stop"),
    "topP": "top_p",
    "topK": "top_k",
}
_NESTED_PARAMETERS = ("generationConfig", "passthrough", "extra_body")
_NO_DEFAULTS = ("google", "vertex", "ollama", "bedrock")
_REASONING_MODEL = re.compile(r"(^|/)(o[134]|gpt-[5-9])")
_ENVIRONMENT_VARIABLE = re.compile(r"\{\{\s*env\.(\w+)\s*\}\}|\$\{?(\w+)\}?")


class Model(NamedTuple):
    name: str
    """PROVIDER/MODEL."""
    parameters: dict[str, Any]
    tools: Any
    """A list of tools, the path of a file that has them, or None."""
    has_functions: bool = False
    """The config gave the tools under the older key `functions`, so its assertions expect one function call."""


def read_model(config: Config, node: Node, provider_id: str, settings: dict[str, Any]) -> Model:
    vendor, kind, model = _split_id(config, node, provider_id, settings)
    provider = _provider_name(config, node, vendor, kind, settings)
    parameters = {} if kind.startswith("embedding") else _parameters(config, node, vendor, model, settings)
    tools = _tools(config, node, settings.get("tools"))
    if tools or not settings.get("functions"):
        return Model(f"{provider}/{model}", parameters, tools)
    config.conversion.note(node, "`functions` are sent as `tools`, which replaced them in OpenAI's API")
    functions = config.value(Node(settings["functions"], node.source), read_files=True)
    tools = [{"type": "function", "function": item.value} for item in items_at(Node(functions, node.source))]
    return Model(f"{provider}/{model}", parameters, tools, has_functions=True)


def _split_id(config: Config, node: Node, provider_id: str, settings: dict[str, Any]) -> tuple[str, str, str]:
    """`ollama:chat:llama3:8b` has the vendor ollama, the kind chat and the model llama3:8b."""
    vendor, _, rest = provider_id.partition(":")
    kind, _, model = rest.partition(":")
    if vendor == "ollama" and kind not in _CHAT_KINDS:
        config.conversion.note(node, "Ollama is called through its chat API, where promptfoo used its completion API")
        return vendor, "chat", model if kind == "completion" else rest
    if not _is_chat_api(vendor, kind):
        hint = "Add an `openai-compatible`, `command` or `http` entry to promptjury.yaml, and name it in the suite."
        if kind in _CODING_AGENTS:
            hint = "Run the agent from a `command` entry of promptjury.yaml, and make that the suite's `target`."
        raise Problem(f"the provider `{provider_id}` has no equivalent", hint)
    if kind not in _CHAT_KINDS:
        kind = "chat"
        model = rest
    model = model or settings.get("model", "")
    if not model or "{{" in model:
        raise Problem(f"the provider `{provider_id}` does not name its model", "Write the model's name out.")
    return vendor, kind, model


def _is_chat_api(vendor: str, kind: str) -> bool:
    if vendor == "huggingface":
        return kind == "chat"
    is_known = vendor in _BUILT_IN or vendor in _COMPATIBLE
    return is_known and kind not in _OTHER_KINDS + _CODING_AGENTS


def _provider_name(config: Config, node: Node, vendor: str, kind: str, settings: dict[str, Any]) -> str:
    """A built-in provider's name or, if the config changes how it is reached, that of a new entry."""
    entry: dict[str, Any] = {"type": _BUILT_IN.get(vendor, "openai-compatible")}
    if vendor in _COMPATIBLE:
        entry["base_url"], entry["api_key_env"] = _COMPATIBLE[vendor]
    if vendor == "openai" and kind == "responses":
        entry["type"] = "openai-responses"

    address = settings.get("apiBaseUrl") or (settings.get("apiHost") and f"https://{settings['apiHost']}")
    if address:
        entry["base_url"] = _base_url(vendor, str(address), has_path="apiBaseUrl" in settings)
    if settings.get("headers"):
        entry["headers"] = settings["headers"]
    entry |= timeout_key(settings)
    key_variable = _key_variable(config, node, settings)
    if key_variable:
        entry["api_key_env"] = key_variable
    if entry["type"] == "openai" and address and urlsplit(entry["base_url"]).hostname != "api.openai.com":
        entry["type"] = "openai-compatible"
        if "apiKey" not in settings and settings.get("apiKeyRequired") is not False:
            entry.setdefault("api_key_env", "OPENAI_API_KEY")

    if len(entry) == 1:
        return str(entry["type"])
    host = urlsplit(entry.get("base_url", "")).hostname or "custom"
    return config.conversion.add_provider(slug(f"{vendor} {host}"), entry)


def timeout_key(settings: dict[str, Any]) -> dict[str, float]:
    """promptfoo counts milliseconds, and we count seconds."""
    milliseconds = settings.get("timeout")
    return {"timeout": milliseconds / 1000} if isinstance(milliseconds, int | float) and milliseconds > 0 else {}


def _base_url(vendor: str, address: str, *, has_path: bool) -> str:
    url = re.sub(r"\{\{\s*env\.(\w+)\s*\}\}", r"${\1}", address).rstrip("/")
    if "{{" in url:
        raise Problem(f"the address `{address}` is a template", "Write it out, or write just {{env.NAME}}.")
    if vendor in ("azure", "azureopenai"):
        return f"{url}/openai/v1"
    return url if has_path or vendor != "openai" else f"{url}/v1"


def _key_variable(config: Config, node: Node, settings: dict[str, Any]) -> str | None:
    """A key that is written in the config is never copied."""
    if settings.get("apiKey"):
        reference = _ENVIRONMENT_VARIABLE.fullmatch(str(settings["apiKey"]))
        if reference:
            return reference[1] or reference[2]
        hint = "If the server needs it, put it in an environment variable, and name that in the entry's `api_key_env`."
        config.conversion.note(node, "the key that is written in `apiKey` was not copied", hint)
    return settings.get("apiKeyEnvar")


def _parameters(config: Config, node: Node, vendor: str, model: str, settings: dict[str, Any]) -> dict[str, Any]:
    parameters = {} if settings.get("omitDefaults") else _default_parameters(vendor, model, settings)
    for key, written in settings.items():
        if key in _CONNECTION_KEYS | _NO_EFFECT_KEYS | {"tools", "functions", "model"}:
            continue
        value = config.value(Node(written, node.source), read_files=True)
        if key in _NESTED_PARAMETERS and isinstance(value, dict):
            parameters |= {_RENAMED_PARAMETERS.get(name) or name: each for name, each in value.items()}
        elif key == "function_call":
            parameters["tool_choice"] = {"type": "function", "function": value} if isinstance(value, dict) else value
        elif key in _PARAMETERS or key in _RENAMED_PARAMETERS:
            parameters[_RENAMED_PARAMETERS.get(key, key)] = value
        else:
            hint = "If the model's API takes it, add it to the model's `parameters`. Otherwise leave it out."
            config.conversion.add_todo(node, f"the provider's setting `{key}` was not carried over", hint)
    if "{{" in str(parameters):
        raise Problem("a parameter of this provider is a template", "Write its value out, and convert again.")
    if _REASONING_MODEL.search(model) and vendor in ("openai", "azure", "azureopenai"):
        parameters.pop("temperature", None)  # These models refuse both, and promptfoo does not send them.
        parameters.pop("max_tokens", None)
    return parameters


def _default_parameters(vendor: str, model: str, settings: dict[str, Any]) -> dict[str, Any]:
    """What promptfoo sends unasked."""
    if vendor in _NO_DEFAULTS or _REASONING_MODEL.search(model):
        return {}
    if vendor == "anthropic" and ("thinking" in settings or "top_p" in settings):
        return {}
    return {"temperature": 0, "max_tokens": DEFAULT_MAX_TOKENS}


def _tools(config: Config, node: Node, tools: Any) -> Any:
    if isinstance(tools, str):
        config.load(tools)  # It refuses a file that is code.
        return config.conversion.from_suite(config.find(tools))
    flat = []
    for tool in config.value(Node(tools or [], node.source), read_files=True):
        flat += tool if isinstance(tool, list) else [tool]
    return flat or None
