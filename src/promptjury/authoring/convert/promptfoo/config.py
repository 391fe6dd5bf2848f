"""A promptfoo config, with the files and `$ref`s that it points to."""

import glob
import posixpath
import re
from typing import Any, NamedTuple

from promptjury.authoring.convert.conversion import CONVERT_AGAIN, Conversion, items_at
from promptjury.common import limits
from promptjury.common.problems import Problem
from promptjury.syntax.nodes import Node

FILE = "file://"
DATA_SUFFIXES = (".json", ".yaml", ".yml")
_CODE_REFERENCE = re.compile(r"(?P<path>.+\.(?P<suffix>[cm]?[jt]s|py))(?::(?P<function>[\w.$]+))?")


class Code(NamedTuple):
    """A JavaScript, TypeScript or Python file, and the function in it if one is named."""

    path: str
    function: str | None

    @property
    def language(self) -> str:
        return "python" if self.path.endswith(".py") else "javascript"


def is_file_reference(value: Any) -> bool:
    return isinstance(value, str) and value.startswith(FILE)


def is_code_reference(reference: str) -> bool:
    return _CODE_REFERENCE.fullmatch(reference) is not None


class Config:
    def __init__(self, conversion: Conversion, root: Node) -> None:
        self.conversion = conversion
        self.files = conversion.files
        self.root = root
        self.folder = posixpath.dirname(conversion.file) or "."

    def find(self, reference: str) -> str:
        """The file that a reference names. It is relative to the config, whichever file holds it."""
        return self.files.find(reference.removeprefix(FILE), self.conversion.file)

    def find_all(self, reference: str) -> list[str]:
        """The files that a reference or a glob names, in the order of their names."""
        pattern = reference.removeprefix(FILE)
        if not glob.has_magic(pattern) or self.files.exists(posixpath.join(self.folder, pattern)):
            return [self.find(pattern)]
        matches = glob.glob(pattern, root_dir=self.files.top / self.folder, recursive=True)  # noqa: PTH207
        if not matches:
            raise Problem(f"no file matches `{pattern}`", "Correct the pattern, and convert again.")
        return [self.find(match) for match in sorted(matches)]

    def find_code(self, reference: str) -> Code:
        match = _CODE_REFERENCE.fullmatch(reference)
        assert match
        return Code(self.find(match["path"]), match["function"])

    def parse(self, path: str) -> Node:
        return self.conversion.project.parse(path)

    def load(self, reference: str) -> Any:
        """A YAML or JSON file as data, and any other as its text."""
        if is_code_reference(reference):
            hint = "Save its result as YAML or JSON, name that file here, and convert again."
            raise Problem(f"the value comes from running `{reference}`", hint)
        path = self.find(reference)
        return self.value(self.parse(path)) if path.endswith(DATA_SUFFIXES) else self.files.text(path)

    def follow(self, node: Node) -> Node:
        """What the node's `$ref` points to. A `$ref` that leads nowhere in the file may be a JSON Schema's own."""
        for _ in range(limits.NESTING):
            reference = node["$ref"].value if isinstance(node.value, dict) else None
            if not isinstance(reference, str) or "://" in reference.removeprefix(FILE):
                return node
            file, _, pointer = reference.removeprefix(FILE).partition("#")
            target = self.parse(self.files.find(file, node.source.file)) if file else self._document_of(node)
            for step in pointer.split("/")[1:]:
                target = target[int(step) if step.isdecimal() else step]
            if target.value is None or not (file or pointer):
                return node
            node = target
        raise Problem("this `$ref` leads back to itself", CONVERT_AGAIN, node.source)

    def _document_of(self, node: Node) -> Node:
        file = node.source.file
        return self.parse(file) if file != self.conversion.file and file.endswith(DATA_SUFFIXES) else self.root

    def items(self, node: Node) -> list[Node]:
        """The items of a list, each after its `$ref`. A YAML or JSON file stands for the items in it."""
        items: list[Node] = []
        for item in map(self.follow, items_at(self.follow(node))):
            if is_file_reference(item.value) and item.value.endswith(DATA_SUFFIXES):
                with self.conversion.problems_as_todo(item):
                    for path in self.find_all(item.value):
                        items += map(self.follow, items_at(self.parse(path)))
            else:
                items.append(item)
        return items

    def value(self, node: Node, *, read_files: bool = False, depth: int = 0) -> Any:
        """Plain JSON with every `$ref` followed. With `read_files`, each file:// is replaced by its content."""
        if depth > limits.NESTING:
            raise Problem("this value holds itself through a `$ref`", CONVERT_AGAIN, node.source)
        node = self.follow(node)
        if isinstance(node.value, dict):
            return {key: self.value(node[key], read_files=read_files, depth=depth + 1) for key in node.value}
        if isinstance(node.value, list):
            return [self.value(item, read_files=read_files, depth=depth + 1) for item in node]
        if read_files and is_file_reference(node.value):
            return self.load(node.value)
        return node.value
