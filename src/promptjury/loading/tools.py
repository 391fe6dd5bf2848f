"""Reads the tools that a prompt or a case offers to the model."""

from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from promptjury.common.problems import Problem, Source
from promptjury.loading.manifest.tools import ToolFileSpec, ToolSpec
from promptjury.loading.texts import read_value
from promptjury.model.messages import Tool
from promptjury.model.suite import ToolHandler
from promptjury.project.findings import Findings
from promptjury.project.project import Project
from promptjury.syntax.nodes import Node
from promptjury.syntax.parsing import parse_json_line
from promptjury.templating import BLANK, TreeTemplate

_JSON_TYPES = {
    "dict": "object",
    "list": "array",
    "tuple": "array",
    "float": "number",
    "int": "integer",
    "str": "string",
    "bool": "boolean",
}
"""Python's names for JSON Schema's types, as function-calling datasets write them."""
_JSON_TYPE_NAMES = ("object", "array", "string", "number", "integer", "boolean", "null")
_PLACES_OF_TOOLS = (("tools",), ("functions",), ("tool_config", "tools"), ("result", "tools"))
"""Where a saved request, or the reply of an MCP server, holds its tools."""
_HOLD_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions")
_HOLD_SCHEMAS = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not")


@dataclass
class Toolset:
    """Tools and the ways in which they answer, both by the tool's name."""

    tools: dict[str, Tool] = field(default_factory=dict)
    handlers: dict[str, ToolHandler] = field(default_factory=dict)
    handler_sources: dict[str, Source] = field(default_factory=dict)

    def add(self, spec: ToolSpec, node: Node) -> None:
        """An entry that repeats a name may only say how that tool answers, as for a tool that came from a file."""
        handler = _handler(spec)
        if spec.name not in self.tools:
            self.tools[spec.name] = Tool(spec.name, spec.description, _with_json_types(spec.parameters))
        elif spec.description or spec.parameters or handler is None or spec.name in self.handlers:
            raise Problem(f"two tools are called `{spec.name}`", "Rename or remove one.")
        if handler is not None:
            self.handlers[spec.name] = handler
            self.handler_sources[spec.name] = node["returns"].source


def tools_field(node: Node) -> str | None:
    """The field that `tools: "{{field}}"` names."""
    if not isinstance(node.value, str) or "{{" not in node.value:
        return None
    placeholder = BLANK.fullmatch(node.value.strip().replace("case.", "", 1))
    if placeholder is None:
        raise Problem("`tools` can name one field of the case and nothing more", 'Write it like `tools: "{{tools}}"`.')
    return placeholder[1]


def read_tools(project: Project, findings: Findings, node: Node) -> Toolset:
    """Reads `prompt.tools`: a file, or a list in which each entry is a tool or a file."""
    toolset = Toolset()
    for entry in _entries(node):
        with findings.at(entry):
            tools = _tools_in_file(project, findings, entry) if _names_a_file(entry) else [entry]
            for tool in tools:
                with findings.at(tool):
                    spec = findings.read(ToolSpec, tool)
                    with findings.needing(tool["returns"]):
                        TreeTemplate(spec.returns)  # raises if a template is not valid
                    toolset.add(spec, tool)
    return toolset


def read_case_tools(findings: Findings, node: Node) -> Toolset:
    """Reads a case's own tools. They are data, so they run no code, and their answers are not templates."""
    if isinstance(node.value, str):  # a table's cell holds them as JSON text
        node = Node(parse_json_line(node.value.strip() or "[]", node.source), node.source)
    toolset = Toolset()
    for tool in _entries(node):
        spec = findings.read(ToolSpec, tool)
        if spec.code:
            message = f"the tool `{spec.name}` comes from a case, and a case may not name code to run"
            hint = "Give it `returns`, or list the tools under the suite's `prompt.tools`."
            raise Problem(message, hint, tool.source)
        toolset.add(spec, tool)
    toolset.handlers = {name: replace(handler, literal=True) for name, handler in toolset.handlers.items()}
    return toolset


def _entries(node: Node) -> list[Node]:
    """The entries of a list, or a lone one. Gemini groups its tools under `functionDeclarations`."""
    if node.value is None:
        return []
    entries = []
    for entry in node if isinstance(node.value, list) else [node]:
        entries += list(entry["function_declarations"]) or [entry]
    return entries


def _names_a_file(entry: Node) -> bool:
    return isinstance(entry.value, str) or (isinstance(entry.value, dict) and "file" in entry.value)


def _tools_in_file(project: Project, findings: Findings, entry: Node) -> list[Node]:
    if isinstance(entry.value, str):
        spec = ToolFileSpec(file=entry.value, select=None)
    else:
        spec = findings.read(ToolFileSpec, entry)
    path = project.files.find(spec.file, entry.source.file)
    content = read_value(project, path, spec.select)
    for place in _PLACES_OF_TOOLS:
        if content.at(place).value is not None:
            content = content.at(place)
            break
    if not content.value or not isinstance(content.value, list | dict):
        hint = "Name a JSON or YAML file that holds a list of tools, or add `select` to say where the list is."
        raise Problem(f"`{path}` holds no list of tools", hint)
    return _entries(content)


def _handler(spec: ToolSpec) -> ToolHandler | None:
    if spec.code:
        return ToolHandler(code=spec.code, cache=spec.cache)
    if spec.has_returns:
        return ToolHandler(returns=spec.returns)
    return None


def _json_type(name: str) -> str:
    """Gemini writes the names in capitals."""
    lower = name.lower()
    return lower if lower in _JSON_TYPE_NAMES else _JSON_TYPES.get(lower, name)


def _with_json_types(schema: Any) -> Any:
    """The schema with JSON Schema's name for each type. Defaults, examples and property names stay as they are."""
    if isinstance(schema, list):
        return [_with_json_types(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    result = dict(schema)
    for key, value in schema.items():
        if key == "type" and value == "any":
            del result[key]
        elif key == "type" and isinstance(value, str):
            result[key] = _json_type(value)
        elif key in _HOLD_SCHEMAS:
            result[key] = _with_json_types(value)
        elif key in _HOLD_NAMED_SCHEMAS and isinstance(value, dict):
            result[key] = {name: _with_json_types(each) for name, each in value.items()}
    return result
