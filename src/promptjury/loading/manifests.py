"""Reads the keys of a manifest. A key that has a mistake is left out, so that the others can still be read."""

from typing import NamedTuple

from pydantic.alias_generators import to_snake

from promptjury.common.mistakes import Mistake, Mistakes, read_settings
from promptjury.common.problems import Problem
from promptjury.loading.manifest.suite import Manifest
from promptjury.syntax.nodes import Node


class ManifestKeys(NamedTuple):
    manifest: Manifest
    mistakes: list[Mistake]

    def mistakes_in(self, *keys: str) -> list[Mistake]:
        """The mistakes under these top-level keys, and the unknown keys that were most likely meant to be there."""
        found = []
        for mistake in self.mistakes:
            paths = (mistake.path, mistake.meant or mistake.path)
            if any(to_snake(str(path[0])) in keys for path in paths):
                found.append(mistake)
        return found


def read_manifest(node: Node) -> ManifestKeys:
    """Raises Problem if the file is not a mapping."""
    if not isinstance(node.value, dict):
        message = "the suite is empty" if node.value is None else "a suite must be a mapping of keys to values"
        raise Problem(message, "Give it a `prompt`, `cases` and `assertions`.")
    keys = node.value
    mistakes: list[Mistake] = []
    while True:
        try:
            manifest = read_settings(Manifest, keys, lambda path, _: node.at(path).spelling)
        except Mistakes as failure:
            mistakes += failure.mistakes
            wrong = {mistake.path[0] for mistake in failure.mistakes}
            keys = {key: value for key, value in keys.items() if key not in wrong}
        else:
            return ManifestKeys(manifest, mistakes)
