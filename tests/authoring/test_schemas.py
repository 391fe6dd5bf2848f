"""The JSON Schemas that editors read."""

import json

import jsonschema
import pytest
import yaml
from support.docs import blocks
from support.project import REPOSITORY


@pytest.fixture
def schema(project):
    return lambda name: jsonschema.Draft202012Validator(json.loads(project.cli("schema", name).out))


def documented(ending):
    """The files of that kind which the manual shows whole. Pages that add their own metrics are left out."""
    for page in sorted(REPOSITORY.glob("docs/*.md")):
        if "plugins:" not in page.read_text(encoding="utf-8"):
            yield from (text for _, info, text in blocks(page) if info.endswith(f'{ending}"'))


@pytest.mark.parametrize(("name", "ending"), [("suite", "eval.yaml"), ("config", "promptjury.yaml")])
def test_they_accept_the_examples_and_the_manual_and_refuse_a_typo(schema, name, ending):
    validator = schema(name)
    texts = [file.read_text() for file in (REPOSITORY / "examples").rglob(f"*{ending}")] + list(documented(ending))
    assert len(texts) >= 3
    for example in map(yaml.safe_load, texts):
        validator.validate(example)
        assert not validator.is_valid(example | {"typo": 1})


@pytest.mark.parametrize(
    ("assertion", "is_valid"),
    [
        ({"use": "other.eval.yaml", "label": "quality", "threshold": 70}, True),
        ({"type": "trajectory", "expected": "{{calls}}", "match": "in_order", "only": ["refund"]}, True),
        ({"type": "trajectory", "expected": "{{calls}}", "matches": "in_order"}, False),
        ({"type": "contains", "value": "Oslo", "turn": 1, "ignoreCase": True}, True),
        ({"type": "group", "assertions": [{"type": "is_json"}]}, True),
        ({"type": "group", "assertions": [{"type": "is_jsno"}]}, False),
        ({"value": "Oslo"}, False),
    ],
)
def test_an_assertion_is_checked_by_its_type(schema, assertion, is_valid):
    assert schema("suite").is_valid({"assertions": [assertion]}) == is_valid


@pytest.mark.parametrize(
    "tool",
    [
        {"name": "refund", "parameters": {"type": "object"}, "function": "shop.tools:refund"},
        {"type": "function", "function": {"name": "refund", "parameters": {"type": "object"}, "strict": True}},
        {"name": "refund", "inputSchema": {"type": "object"}, "returns": {"ok": True}},
    ],
)
def test_a_tool_may_be_in_any_providers_form(schema, tool):
    schema("suite").validate({"prompt": {"template": "Hi", "tools": [tool]}})
