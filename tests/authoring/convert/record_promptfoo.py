"""Records what real promptfoo sends and decides for each config in configs/. The converted suites must match it.

    PYTHONPATH=tests python tests/authoring/convert/record_promptfoo.py PATH_TO_PROMPTFOO [CONFIG ...]

promptfoo calls home even with telemetry off, so run this where there is no network but loopback.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from support.promptfoo import CONFIGS, environment, requests_of, scripted_server, verdicts_of


def record(promptfoo, config):
    with tempfile.TemporaryDirectory() as scratch, scripted_server() as server:
        folder = shutil.copytree(config, Path(scratch, "project"))
        quiet = {"PROMPTFOO_DISABLE_TELEMETRY": "1", "PROMPTFOO_DISABLE_UPDATE": "1", "PROMPTFOO_CONFIG_DIR": scratch}
        command = [promptfoo, "eval", "--no-cache", "--no-table", "--output", "out.json"]
        subprocess.run(command, cwd=folder, env=os.environ | environment(server) | quiet, check=False)
        results = json.loads((folder / "out.json").read_text("utf-8"))
    runs = {}
    for result in sorted(results["results"]["results"], key=lambda result: result["testIdx"]):
        runs.setdefault(result["promptIdx"], []).append((result["vars"]["name"], result["success"]))
    lines = [{"promptfoo": results["metadata"]["promptfooVersion"]}]
    lines += verdicts_of(runs.values())
    lines += [{"request": request} for request in requests_of(server)]
    text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
    (config / "recorded.jsonl").write_text(text, "utf-8")


if __name__ == "__main__":
    for name in sys.argv[2:] or sorted(each.name for each in CONFIGS.iterdir()):
        record(sys.argv[1], CONFIGS / name)
