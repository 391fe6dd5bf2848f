"""Loaded by every pytest run where promptjury is installed, so it imports nothing until a test asks."""

from types import ModuleType

import pytest


@pytest.fixture(scope="session")
def promptjury() -> ModuleType:
    """The helpers of `promptjury.testing`: `assert_output`, `assert_run` and `assert_suite`."""
    from promptjury import testing

    return testing
