"""Each tool in a virtual environment of its own, kept in the user's cache folder. pip compiles the bytecode."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.files import ROOT

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
_INSTALLERS = {"pip", "setuptools", "pkg_resources", "_distutils_hack"}


@dataclass(frozen=True)
class Environment:
    name: str
    folder: Path

    def program(self, name: str) -> Path:
        return self.folder / "bin" / name

    def version(self, package: str) -> str:
        code = f"from importlib.metadata import version; print(version({package!r}))"
        return subprocess.check_output([self.program("python"), "-P", "-c", code], text=True).strip()

    def megabytes(self) -> float:
        """The files of every package, bytecode included, less the installers that each environment starts with."""
        packages = [
            path for path in self.folder.glob("lib/*/site-packages/*") if path.name.split("-")[0] not in _INSTALLERS
        ]
        return _megabytes(packages)

    def pip_install(self, *arguments: str | Path) -> None:
        command = [self.program("pip"), "install", "--disable-pip-version-check", *arguments]
        if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
            sys.exit(f"{self.name} could not be installed:\n{done.stderr[-3000:]}")


def _kept(name: str, requirements: str, *flags: str) -> Environment:
    """Made again only when its requirements, or Python, have changed."""
    environment = Environment(name, CACHE / "promptjury-bench" / name)
    wanted, stamp = f"# Python {sys.version.split()[0]}\n{requirements}", environment.folder / "installed.txt"
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing {name} in {environment.folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", environment.folder], check=True)
        (pending := stamp.with_name("requirements.txt")).write_text(wanted)
        environment.pip_install(*flags, "--requirement", pending)
        pending.rename(stamp)
    return environment


class NodeEnvironment(Environment):
    def program(self, name: str) -> Path:
        return self.folder / "node_modules/.bin" / name

    def version(self, package: str) -> str:
        return json.loads((self.folder / "node_modules" / package / "package.json").read_bytes())["version"]

    def megabytes(self) -> float:
        return _megabytes([self.folder / "node_modules"])


def _megabytes(packages: list[Path]) -> float:
    files = (file for package in packages for file in (package, *package.rglob("*")) if file.is_file())
    return sum(file.stat().st_size for file in files) / 1e6


def install_peer(name: str) -> Environment:
    """Its newest release at the time. Delete its folder to move on to a newer one."""
    if name == "promptfoo":
        environment = NodeEnvironment(name, CACHE / "promptjury-bench" / name)
        if not environment.program(name).exists():
            subprocess.run(["npm", "install", "--prefix", environment.folder, name], check=True, stdout=sys.stderr)
        return environment
    return _kept(name, f"{name}\nopenai\n")


def install_promptjury() -> Environment:
    """As the image installs it, from the work tree as it is now."""
    environment = _kept("promptjury", (ROOT / "requirements/runtime.txt").read_text(), "--require-hashes")
    with TemporaryDirectory() as source:  # a build in the work tree would keep deleted modules in build/
        for name in ("src", "templates"):
            shutil.copytree(ROOT / name, Path(source, name), ignore=shutil.ignore_patterns("__pycache__", "*.egg-info"))
        for name in ("pyproject.toml", "README.md", "LICENSE"):
            shutil.copy(ROOT / name, source)
        environment.pip_install("--force-reinstall", "--no-deps", "--no-build-isolation", source)
    return environment
