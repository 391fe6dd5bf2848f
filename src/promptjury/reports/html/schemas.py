"""The JSON Schemas from which the page makes its assertion forms.

Generating those of the built-in assertions would add a tenth to a small run, so they are kept in a file. After a change
to an assertion's keys, write that file again with `python docs/generate.py`.
"""

import json
from typing import Any

from promptjury.common.assets import asset
from promptjury.grading.registry import METRICS

FILE = "report/assertion-schemas.json"

Schemas = dict[str, dict[str, Any]]


def assertion_schemas() -> Schemas:
    """By the type of assertion, with those of plugins."""
    schemas: Schemas = json.loads(asset(FILE))
    for name, metric in METRICS.from_plugins().items():
        schemas[name] = metric.model_json_schema()
    return dict(sorted(schemas.items()))


def generate() -> str:
    """What the file should hold, with a line for each type."""
    names = sorted(METRICS.keys() - METRICS.from_plugins().keys())
    lines = [f"{json.dumps(name)}: {json.dumps(METRICS[name].model_json_schema())}" for name in names]
    return "{\n" + ",\n".join(lines) + "\n}\n"
