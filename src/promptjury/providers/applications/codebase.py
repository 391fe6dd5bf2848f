"""The copy of the user's code that one side of a comparison runs."""

import asyncio
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Checkout:
    """A temporary copy of the repository at the base commit."""

    top: Path
    work_tree: Path
    """The top of the user's own checkout."""

    def translate(self, path: str) -> str:
        """The checkout's counterpart of an absolute path in the work tree. Any other text is left as it is."""
        if not os.path.isabs(path) or is_in_virtual_environment(Path(path)):  # noqa: PTH117 - any word of a command
            return path
        if Path(path).is_relative_to(self.top) or not Path(path).is_relative_to(self.work_tree):
            return path
        return str(self.top / Path(path).relative_to(self.work_tree))


@dataclass(frozen=True)
class Codebase:
    root: Path
    """The project's root on this side."""
    work_root: Path
    """The project's root in the work tree, which holds the cases' documents and the virtual environments."""
    checkout: Checkout | None = None
    """None for the work tree itself."""
    digest_sources: Callable[[Sequence[str]], str] | None = None
    setups: dict[tuple[str, ...], asyncio.Task[None]] = field(default_factory=dict)
    """The `setup` commands that have begun, so that entries with the same one run it once."""
    _versions: dict[tuple[str, ...], str] = field(default_factory=dict)

    @classmethod
    def at(cls, root: Path) -> "Codebase":
        return cls(root, root)

    def version(self, sources: Sequence[str] = ()) -> str | None:
        """A digest of the source files. It is taken once, so that what the code writes later does not change it."""
        key = tuple(sources)
        if self.digest_sources and key not in self._versions:
            self._versions[key] = self.digest_sources(sources)
        return self._versions.get(key)


def is_in_virtual_environment(path: Path) -> bool:
    folders = (path, *path.parents)
    return any(os.path.exists(folder / "pyvenv.cfg") or os.path.exists(folder / "conda-meta") for folder in folders)  # noqa: PTH110 - Path raises on a long name
