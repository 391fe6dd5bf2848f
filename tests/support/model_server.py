"""A scriptable OpenAI-style model on loopback."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Say:
    """A completion with more to it than text."""

    content: str | None
    finish_reason: str = "stop"
    message: dict = field(default_factory=dict)
    usage: dict = field(default_factory=lambda: {"prompt_tokens": 100, "completion_tokens": 10})


@dataclass
class Fail:
    """An HTTP error. The default is one that is not retried."""

    status: int = 400
    message: str = "the server says no"
    code: str | None = None


class Call(dict):
    """A request's body."""

    @property
    def text(self):
        """All of its messages."""
        return "\n".join(_text(message) for message in self["messages"])

    @property
    def last(self):
        return _text(self["messages"][-1])


def _text(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


class ModelServer(ThreadingHTTPServer):
    """Set `answer` to a function from a Call to text, JSON, Say or Fail. By default it echoes the last message."""

    daemon_threads = True
    request_queue_size = 512

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.calls = []
        self.answer = lambda call: call.last

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Tests hang up on purpose."""

    def calls_to(self, model):
        return [call for call in self.calls if call["model"] == model]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_GET(self):
        self._send(200, {"data": [{"id": "m"}, {"id": "judge"}]})

    def do_POST(self):
        call = Call(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.calls.append(call)
        answer = self.server.answer(call)
        if isinstance(answer, Fail):
            return self._send(answer.status, {"error": {"message": answer.message, "code": answer.code}})
        if not isinstance(answer, Say):
            answer = Say(answer if isinstance(answer, str) else json.dumps(answer))
        message = {"role": "assistant", "content": answer.content, **answer.message}
        choice = {"index": 0, "message": message, "finish_reason": answer.finish_reason}
        return self._send(200, {"model": call["model"], "choices": [choice], "usage": answer.usage})

    def _send(self, status, body):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
