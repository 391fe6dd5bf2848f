"""Converts a promptfoo config. docs/promptfoo.md says what each feature becomes."""

from promptjury.authoring.convert.promptfoo.suites import convert_promptfoo

__all__ = ["convert_promptfoo"]
