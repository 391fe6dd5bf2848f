"""The workload as a promptfoo config, and the counts from its results."""

import json
from pathlib import Path

from speed.bench import Counts


def promptfoo_files(folder: Path, url: str) -> dict[str, object]:
    system = (folder / "evals/system.txt").read_text()
    rows = map(json.loads, (folder / "evals/cases.jsonl").read_text().splitlines())
    checks = [
        {"type": "contains", "value": "reply"},
        {"type": "javascript", "value": "JSON.parse(output).topic === context.vars.topic"},
    ]
    config = {
        "prompts": ["file://prompt.json"],
        "providers": [{"id": "openai:chat:candidate", "config": {"apiBaseUrl": url, "apiKey": "none"}}],
        "defaultTest": {"assert": checks},
        "tests": [{"vars": row} for row in rows],
    }
    prompt = [{"role": "system", "content": system}, {"role": "user", "content": "{{question}}"}]
    return {"promptfooconfig.json": config, "prompt.json": prompt}


def promptfoo_counts(folder: Path) -> Counts:
    stats = json.loads((folder / "out.json").read_bytes())["results"]["stats"]
    return Counts(stats["successes"], stats["errors"])
