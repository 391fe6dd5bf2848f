"""Real Firefox, driven over WebDriver BiDi. Playwright needs a build of its own, so this speaks the protocol itself."""

import itertools
import json
import re
import shutil
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
_SECONDS = 60
_WAIT_FOR = """new Promise((found) => {
  const look = () => document.querySelector(%s)?.checkVisibility() ? found(true) : setTimeout(look, 20);
  look();
})"""


class Tab:
    def __init__(self, socket):
        self.errors = []
        self._socket = socket
        self._ids = itertools.count()
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._context = self._send("browsingContext.create", type="tab")["context"]

    def _send(self, method, **params):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while True:
            message = json.loads(self._socket.recv(_SECONDS))
            if message.get("id") == number:
                assert message["type"] == "success", message
                return message["result"]
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])

    def open(self, file, fragment, viewport):
        self._send("browsingContext.navigate", context=self._context, url="about:blank", wait="complete")
        self._send("browsingContext.setViewport", context=self._context, viewport=viewport)
        url = f"{file.as_uri()}#{fragment}"
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")
        self.wait_for("nav [aria-current]")

    def evaluate(self, expression):
        """The value of an expression that gives JSON data, or a promise of it."""
        wrapped = f"Promise.resolve({expression}).then(JSON.stringify)"
        answer = self._send("script.evaluate", expression=wrapped, target={"context": self._context}, awaitPromise=True)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def wait_for(self, selector):
        self.evaluate(_WAIT_FOR % json.dumps(selector))

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map((each) => each.textContent)")

    def type(self, keys):
        actions = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        keyboard = {"type": "key", "id": "keyboard", "actions": actions}
        self._send("input.performActions", context=self._context, actions=[keyboard])


def _address(process):
    for line in process.stderr:
        if found := re.search(r"ws://\S+", line):
            return found[0]
    raise AssertionError("Firefox did not start")


@contextmanager
def firefox(profile):
    command = [FIREFOX, "--headless", "--offline", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            with connect(f"{_address(process)}/session", max_size=None, proxy=None) as socket:
                yield Tab(socket)
        finally:
            process.terminate()
