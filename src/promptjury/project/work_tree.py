"""What git knows of the work tree, and how the work tree differs from a commit."""

import posixpath
import shutil
import tempfile
from pathlib import Path

from promptjury.project.git import PRIVATE_INDEX, git, git_list
from promptjury.project.revision import Revision, Tree


def tracked_files(top: Path) -> set[str]:
    return set(git_list(top, "ls-files", "-z", "--recurse-submodules"))


def untracked_files(top: Path) -> set[str]:
    """Without those that git ignores."""
    return set(git_list(top, "ls-files", "-z", "--others", "--exclude-standard"))


def changed_files(revision: Revision) -> set[str]:
    """Every file that was added, edited or removed since the revision, whether or not the change is committed."""
    changed = set(revision.missing_submodules)
    for tree in revision.trees:
        if (revision.top / tree.folder / ".git").exists():
            paths = _changed_in(tree)
        else:
            paths = {blob.path for blob in revision.blobs.values() if blob.tree is tree}
        changed.update(posixpath.join(tree.folder, path) for path in paths)
    return changed


def _changed_in(tree: Tree) -> set[str]:
    repository = tree.repository
    own_index = repository / git(repository, "rev-parse", "--git-path", "index")
    with tempfile.TemporaryDirectory(prefix="promptjury-") as scratch:
        # `git diff` rewrites the index that it reads, so it gets a copy.
        index = Path(scratch, "index")
        if own_index.exists():
            shutil.copy2(own_index, index)
        diff = ("diff", "--name-only", "-z", "--no-renames", "--ignore-submodules=dirty", tree.commit, "--")
        edited = git_list(repository, *PRIVATE_INDEX, *diff, env={"GIT_INDEX_FILE": str(index)})
    return {*edited, *untracked_files(repository)}
