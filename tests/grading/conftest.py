import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@pytest.fixture
def judge_says(project):
    """Sets what the judges answer: a reply, or a function from the call to one. The candidate echoes its last line."""

    def set_verdict(verdict):
        def answer(call):
            if call["model"] == "m":
                return call.last.splitlines()[-1]
            return verdict(call) if callable(verdict) else verdict

        project.server.answer = answer

    return set_verdict


@pytest.fixture
def dataset(project):
    """Writes rows as JSON Lines, and returns the suite's `dataset` entry."""

    def write(rows):
        project.write("evals/rows.jsonl", "".join(json.dumps(row) + "\n" for row in rows).encode())
        return {"file": "rows.jsonl"}

    return write


class _EmbeddingHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        self.server.texts += texts
        data = [{"index": index, "embedding": self.server.vectors[text]} for index, text in enumerate(texts)]
        body = json.dumps({"data": data, "usage": {"prompt_tokens": 1000 * len(texts)}}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def embeddings(project):
    """The provider `vectors`, which looks each text up in its `vectors` and costs $0.001 a text."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _EmbeddingHandler) as server:
        server.texts = []
        server.vectors = {}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        entry = {"type": "openai-compatible", "base_url": url, "pricing": {"input": 1, "output": 0}}
        project.configure(providers={"vectors": entry})
        yield server
        server.shutdown()
