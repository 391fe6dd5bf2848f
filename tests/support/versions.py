"""Versioned prompts and datasets, as folders in a project."""

import json

DRAFT = "@acme/extraction@draft"
FOLDER = "evals/prompts/extraction/draft"


def shape(**types):
    return {"type": "object", "properties": {name: {"type": kind} for name, kind in types.items()}}


def write_prompt(project, version, files, *, model="m", schema=None, definition=None, parameters=None):
    folder = f"evals/prompts/{version.replace('@', '/')}"
    for name, text in files.items():
        project.write(f"{folder}/files/{name}.txt", text)
    config = model and {"provider": "local", "model": model, "parameters": parameters or {}}
    for name, content in {"model-config.yaml": config, "output-schema.json": schema, "eval.yaml": definition}.items():
        if content:
            project.write(f"{folder}/{name}", content)


def write_dataset(project, version, cases, schema=None):
    folder = f"evals/datasets/{version.replace('@', '/')}"
    project.write(f"{folder}/cases.jsonl", "".join(f"{json.dumps(case)}\n" for case in cases))
    if schema:
        project.write(f"{folder}/schema.json", schema)


def echo_eval(dataset="@acme/words@1.0.0", **keys):
    return {
        "dataset": {"ref": dataset},
        "prompt": {
            "inputMapping": {"files": [{"file": "userPrompt", "role": "user", "inputs": {"text": "case.text"}}]}
        },
        "assertions": [{"kind": "expression", "expression": "output.contains(case.text)"}],
        "verdict": {"passingThreshold": 1},
    } | keys


def write_draft(project, **keys):
    """A draft that the server's echo passes, on a published dataset."""
    write_dataset(project, "words@draft", [{"id": "a", "text": "ok"}])
    assert project.cli("version", "publish", "@acme/words", "1.0.0").code == 0
    write_prompt(project, "extraction@draft", {"userPrompt": "Say {{text}}"}, definition=echo_eval(**keys))
