"""Models and applications behind one interface. Nothing here touches the network or loads a client until a call."""

from promptjury.providers.config import ProviderConfig
from promptjury.providers.documents import document_text, read_document
from promptjury.providers.provider import Provider
from promptjury.providers.registry import BUILTIN_PROVIDERS, open_provider, required_variables

__all__ = [
    "BUILTIN_PROVIDERS",
    "Provider",
    "ProviderConfig",
    "document_text",
    "open_provider",
    "read_document",
    "required_variables",
]
