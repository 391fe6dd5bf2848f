"""The JSON Schemas from which the page makes its assertion forms.

Generating those of the built-in assertions would add a tenth to a small run, so they are kept in a file. After a change
to an assertion's keys, write that file again with `python -m promptjury.reports.html.schemas`.
"""

import json
from importlib.resources import files
from pathlib import Path
from typing import Any

from promptjury.common.assets import asset
from promptjury.grading.registry import METRICS

FILE = "report/assertion-schemas.json"

Schemas = dict[str, dict[str, Any]]


def _is_built_in(name: str) -> bool:
    return METRICS[name].__module__.startswith("promptjury.grading.")


def assertion_schemas() -> Schemas:
    """By the type of assertion, with those of plugins."""
    schemas: Schemas = json.loads(asset(FILE))
    for name, metric in METRICS.items():
        if not _is_built_in(name):
            schemas[name] = metric.model_json_schema()
    return dict(sorted(schemas.items()))


def generate() -> str:
    """What the file should hold, with a line for each type."""
    names = filter(_is_built_in, sorted(METRICS))
    lines = [f"{json.dumps(name)}: {json.dumps(METRICS[name].model_json_schema())}" for name in names]
    return "{\n" + ",\n".join(lines) + "\n}\n"


if __name__ == "__main__":
    Path(str(files("promptjury.templates") / FILE)).write_text(generate(), encoding="utf-8")
