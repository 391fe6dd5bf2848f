"""The plugin with which `.ci/run` forbids skips."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = {
    "test_tool.py": "import pytest\n@pytest.mark.skip('no tool')\ndef test_tool(): pass\n",
    "test_data.py": "import pytest\ndef test_data(): pytest.skip('../shared is absent')\n",
}


@pytest.mark.parametrize("shared, outcome", [(False, "1 skipped, 1 error"), (True, "1 failed, 1 error")])
def test_only_absent_shared_material_excuses_a_skip(tmp_path, shared, outcome):
    tests = tmp_path / "checkout/tests"
    (tests / "support").mkdir(parents=True)
    shutil.copy(Path(__file__).parents[1] / "support/no_skips.py", tests / "support")
    for name, text in TESTS.items():
        (tests / name).write_text(text)
    if shared:
        (tmp_path / "shared").mkdir()
    env = os.environ | {"PYTEST_ADDOPTS": "-p support.no_skips", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-p", "xdist", "-n", "1"]
    assert outcome in subprocess.run(command, cwd=tests, env=env, capture_output=True, text=True).stdout
