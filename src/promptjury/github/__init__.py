"""A workflow step that answers on the pull request. The container action and `promptjury github` both run it."""

from promptjury.github.action import main

__all__ = ["main"]
