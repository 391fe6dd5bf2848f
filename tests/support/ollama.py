"""A real Ollama server with two small real models."""

import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

MODEL = "smollm2"
EMBEDDING_MODEL = "minilm"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="session")
def ollama(tmp_path_factory):
    """The base URL, without a path, of a server that has the models `smollm2` and `minilm`."""
    program = shutil.which("ollama")
    if not program:
        pytest.skip("`ollama` is not on PATH; .ci/run installs it")
    models = Path(os.environ.get("OLLAMA_MODELS") or Path.home() / ".ollama/models")
    for name in (MODEL, EMBEDDING_MODEL):
        if not any(models.glob(f"manifests/*/library/{name}/latest")):
            pytest.skip(f"the model {name} is not in {models}; .ci/run creates it")
    home = tmp_path_factory.mktemp("ollama")
    port = free_port()
    settings = {"OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_MODELS": str(models), "HOME": str(home)}
    # Pruning at start-up would race with another server that shares the folder.
    environment = os.environ | settings | {"OLLAMA_NO_CLOUD": "1", "OLLAMA_NOPRUNE": "1"}
    log = home / "log"
    with (
        log.open("wb") as file,
        subprocess.Popen([program, "serve"], env=environment, stderr=file, stdout=file) as server,
    ):
        try:
            deadline = time.monotonic() + 60
            while not _listens(port):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
