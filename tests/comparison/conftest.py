import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest
from support.github_server import github  # noqa: F401
from support.two_prompts import model  # noqa: F401

ENTRIES = {
    "python": {"type": "python", "function": "main:answer"},
    "command": {"type": "command", "command": ["python", "main.py"]},
    "persistent": {"type": "command", "command": ["python", "main.py"], "persistent": True},
    "http": {
        "type": "http",
        "start": ["python", "main.py", "{{port}}"],
        "url": "http://127.0.0.1:{{port}}/ask",
        "ready": "/health",
    },
}
MAIN = """
import json, sys
from shop.logic import reply

def answer(given):
    return reply(given["n"])

def serve(port):
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send("")

        def do_POST(self):
            self.send(answer(json.loads(self.rfile.read(int(self.headers["content-length"])))))

        def send(self, text):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(text.encode())

    ThreadingHTTPServer(("127.0.0.1", port), Handler).serve_forever()

if __name__ == "__main__" and sys.argv[1:]:
    serve(int(sys.argv[1]))
elif __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps({"output": answer(json.loads(line))}), flush=True)
"""


class Shop:
    """An application whose package `shop` answers `ok`, except to the cases that it is told to get wrong."""

    def __init__(self, project):
        self.project = project
        self.package = "shop"
        project.write("main.py", MAIN)
        project.write(".gitignore", ".venv\n__pycache__\nignored*\nnode_modules\nbuild\n*.egg-info\n")
        self.suite()
        self.entry("python")

    def entry(self, kind, **keys):
        self.project.configure(providers={"app": ENTRIES[kind] | keys})

    def suite(self, name="s", **keys):
        cases = [{"id": f"c{n}", "n": n} for n in range(3)]
        self.project.suite(
            name, **{"prompt": None, "target": "app", "cases": cases, "verdict": {"regression": "fail"}} | keys
        )

    def logic(self, wrong=(), preamble=""):
        self.project.write(f"{self.package}/__init__.py", "")
        source = f"{preamble}\ndef reply(n):\n    return 'no' if n in {sorted(wrong)} else 'ok'\n"
        self.project.write(f"{self.package}/logic.py", source + "#" * len(wrong))

    def break_one_case(self, preamble=""):
        """Commit code that passes, and change it so that `c1` fails."""
        self.logic(preamble=preamble)
        self.project.commit()
        self.logic(wrong=[1], preamble=preamble)

    def check(self, *flags):
        return self.project.run("--baseline", "main", *flags)


@pytest.fixture
def shop(project):
    return Shop(project)


@pytest.fixture
def make_venv():
    """Makes a virtual environment with nothing in it, and gives its site-packages."""

    def make(folder):
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
        return Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))

    return make


@pytest.fixture
def install_editable(tmp_path):
    """Does what `pip install -e` does: it asks setuptools for an editable wheel, and unpacks that in site-packages."""

    def install(folder, site_packages, settings=None):
        wheels = tmp_path / "wheels"
        shutil.rmtree(wheels, ignore_errors=True)
        script = f"from setuptools.build_meta import build_editable; build_editable({str(wheels)!r}, {settings!r})"
        subprocess.run([sys.executable, "-c", script], cwd=folder, check=True, capture_output=True)
        (wheel,) = wheels.glob("*.whl")
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(site_packages)

    return install
