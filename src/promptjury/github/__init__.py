"""The GitHub Action: a front end that takes its arguments from the runner and answers on the pull request."""

from promptjury.github.action import main

__all__ = ["main"]
