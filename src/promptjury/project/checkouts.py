"""A temporary checkout of a commit, in which the base's code runs.

It is made through an index of its own and is not a git worktree, so the user's repository never learns of it.
"""

import os
import shutil
import tempfile
from collections.abc import Collection
from pathlib import Path

from promptjury.common.problems import Problem
from promptjury.project import lfs
from promptjury.project.git import PRIVATE_INDEX, git
from promptjury.project.revision import Revision, Tree, missing_submodule
from promptjury.providers.applications import watchdog
from promptjury.providers.applications.codebase import Checkout

_WITHOUT_LFS = ("-c", "filter.lfs.process=", "-c", "filter.lfs.smudge=", "-c", "filter.lfs.required=false")
_NODE_MODULES = "node_modules"


class TemporaryCheckout:
    def __init__(self, revision: Revision) -> None:
        self._revision = revision
        self._scratch = Path(tempfile.mkdtemp(prefix="promptjury-base-")).resolve()
        watchdog.watch("folder", str(self._scratch))
        self.checkout = Checkout(self._scratch / "checkout" / revision.top.name, revision.top)

    def fill(self) -> None:
        """Raises Problem."""
        if self._revision.missing_submodules:
            raise missing_submodule(self._revision.missing_submodules[0])
        try:
            for tree in self._revision.trees:
                self._write_tree(tree)
            self._replace_lfs_pointers()
        except OSError as error:
            raise Problem(f"the baseline cannot be checked out: {error.strerror}", "Check TMPDIR.") from None

    def link(self, source: Path, destination: Path, tracked: Collection[str]) -> None:
        """Share an untracked file or folder of the work tree. `tracked` are the work tree's files that git has."""
        work_tree = self.checkout.work_tree
        if not source.exists() or not source.is_relative_to(work_tree):
            return
        if source.relative_to(work_tree).as_posix() in tracked:
            return
        if not destination.parent.resolve().is_relative_to(self.checkout.top):
            return  # An earlier link already leads there, and the work tree must not be written to.
        if source.name == _NODE_MODULES and not os.path.lexists(destination):
            self._link_node_modules(source, destination)
        elif not os.path.lexists(destination):
            destination.parent.mkdir(parents=True, exist_ok=True)
            destination.symlink_to(source)
        elif source.is_dir() and destination.is_dir() and not destination.is_symlink():
            for child in source.iterdir():  # Git has a part of this folder, such as its .gitkeep.
                self.link(child, destination / child.name, tracked)

    def remove(self) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)
        watchdog.release("folder", str(self._scratch))

    def _write_tree(self, tree: Tree) -> None:
        folder = self.checkout.top / tree.folder
        folder.mkdir(parents=True, exist_ok=True)
        index = self._scratch / "index"
        index.unlink(missing_ok=True)
        options = (*PRIVATE_INDEX, *_WITHOUT_LFS, "-c", "core.sparseCheckout=false", f"--work-tree={folder}")
        environment = {"GIT_INDEX_FILE": str(index)}
        git(tree.repository, *options, "read-tree", "--no-recurse-submodules", tree.commit, env=environment)
        git(tree.repository, *options, "checkout-index", "--all", "--force", env=environment)

    def _replace_lfs_pointers(self) -> None:
        for path, blob in self._revision.blobs.items():
            file = self.checkout.top / path
            pointer = lfs.pointer_in(file)
            # A file that the work tree leaves as a pointer is not needed, and may be huge.
            if pointer and not lfs.pointer_in(self.checkout.work_tree / path):
                lfs.write_content(pointer, blob.tree.repository, blob.path, file)

    def _link_node_modules(self, source: Path, destination: Path) -> None:
        """Packages are linked one by one, so that a workspace's own packages lead to the base's copy of them."""
        destination.mkdir(parents=True)
        work_tree = self.checkout.work_tree
        for package in source.iterdir():
            real = package.resolve()
            if package.is_dir() and (package.name.startswith("@") or package.name == ".bin"):
                self._link_node_modules(package, destination / package.name)
            elif real.is_relative_to(work_tree) and _NODE_MODULES not in real.relative_to(work_tree).parts:
                (destination / package.name).symlink_to(self.checkout.top / real.relative_to(work_tree))
            else:
                (destination / package.name).symlink_to(package)
