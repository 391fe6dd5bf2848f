from support.ollama import ollama
from support.wire_calls import call
from support.wire_server import wire

__all__ = ["call", "ollama", "wire"]
