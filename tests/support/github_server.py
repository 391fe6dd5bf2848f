"""GitHub on loopback: one private repository served by real git, and its pull request's comments, in pages."""

import json
import os
import ssl
import subprocess
import threading
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from support.github_runner import REPOSITORY, TOKEN, run_step

NUMBER = 7
PERSONAL_TOKEN = "personal-token"
ACCOUNTS = {
    TOKEN: {"login": "github-actions[bot]", "type": "Bot"},
    PERSONAL_TOKEN: {"login": "maintainer", "type": "User"},
}
THREAD = f"/api/v3/repos/{REPOSITORY}/issues/{NUMBER}/comments"


def git(folder, *args):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "safe.directory=*"]
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.check_output(["git", *identity, *args], cwd=folder, env=env, text=True).strip()


def basic(token):
    return "Basic " + b64encode(f"x-access-token:{token}".encode()).decode()


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        github, url = self.server.github, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        serve = github.serve_api if url.path.startswith("/api/") else github.serve_git
        status, headers, content = serve(self.command, url, self.headers, body)
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = answer

    def log_message(self, *_):
        pass


class GitHub:
    def __init__(self, folder, url):
        self.folder, self.url, self.origin = folder, url, folder / REPOSITORY
        self.comments = []
        self.faults = []
        """(status, headers, whether the write still happens) for each of the next writes."""
        self.checkouts = 0
        self.origin.mkdir(parents=True)
        git(self.origin, "init", "--quiet", "--initial-branch=main")
        git(self.origin, "config", "uploadpack.allowAnySHA1InWant", "true")

    def push(self, branch, files):
        if git(self.origin, "branch", "--list"):
            known = git(self.origin, "branch", "--list", branch)
            git(self.origin, "switch", "--quiet", *([branch] if known else ["--create", branch, "main"]))
        for name, text in files.items():
            (self.origin / name).parent.mkdir(parents=True, exist_ok=True)
            (self.origin / name).write_text(text, encoding="utf-8")
        git(self.origin, "add", "--all")
        git(self.origin, "commit", "--quiet", "--allow-empty", "--message", "Edit")
        return git(self.origin, "rev-parse", "HEAD")

    def pull_request(self, *, owner=REPOSITORY):
        """Make the test merge of `change` into `main`, and give the event's payload."""
        git(self.origin, "switch", "--quiet", "--detach", "main")
        git(self.origin, "merge", "--quiet", "--no-ff", "--message", "Merge", "change")
        git(self.origin, "update-ref", f"refs/pull/{NUMBER}/merge", "HEAD")
        base, head = git(self.origin, "rev-parse", "main", "change").split()
        sides = {"base": {"sha": base}, "head": {"sha": head, "repo": {"full_name": owner}}}
        return {"number": NUMBER, "pull_request": {"number": NUMBER, **sides}}

    def checkout(self, ref=f"refs/pull/{NUMBER}/merge", *, persist_credentials=False):
        """As actions/checkout does: one commit, detached."""
        self.checkouts += 1
        workspace = self.folder / f"workspace-{self.checkouts}"
        git(self.folder, "init", "--quiet", workspace)
        git(workspace, "remote", "add", "origin", f"{self.url}/{REPOSITORY}")
        header = (f"http.{self.url}/.extraheader", f"AUTHORIZATION: {basic(TOKEN)}")
        git(workspace, "-c", "=".join(header), "fetch", "--quiet", "--depth=1", "origin", ref)
        git(workspace, "checkout", "--quiet", "--detach", "FETCH_HEAD")
        if persist_credentials:
            git(workspace, "config", *header)
        return workspace

    def run(self, workspace, event="push", payload=None, *, env=None, **options):
        own = {"GITHUB_SERVER_URL": self.url, "GITHUB_API_URL": f"{self.url}/api/v3"}
        own["GITHUB_SHA"] = git(workspace, "rev-parse", "HEAD")
        return run_step(workspace, event, payload, env=own | (env or {}), **options)

    def run_pull_request(self, *, owner=REPOSITORY, **options):
        payload = self.pull_request(owner=owner)
        return self.run(self.checkout(), "pull_request", payload, **options)

    @contextmanager
    def over_tls(self):
        """The same GitHub at an https address, as an Enterprise Server. Gives that address and its own authority."""
        authority, key, certificate = (self.folder / name for name in ("authority.pem", "key.pem", "server.pem"))
        request = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
        authority_key = self.folder / "authority-key.pem"
        own = ["-subj", "/CN=Test authority", "-keyout", authority_key, "-out", authority]
        subprocess.run([*request, *own], check=True, capture_output=True)
        signed = ["-subj", "/CN=127.0.0.1", "-keyout", key, "-out", certificate, "-CA", authority]
        signed += ["-CAkey", authority_key, "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run([*request, *signed, "-addext", "basicConstraints=CA:FALSE"], check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            server.github = self
            server.socket = context.wrap_socket(server.socket, server_side=True)
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            try:
                yield f"https://127.0.0.1:{server.server_port}", authority
            finally:
                server.shutdown()

    def say(self, body, user):
        self.comments.append({"id": len(self.comments) + 1, "body": body, "user": user})
        return self.comments[-1]

    def serve_git(self, method, url, headers, body):
        if (given := headers.get_all("Authorization", [])) not in ([basic(token)] for token in ACCOUNTS):
            return (400 if len(given) > 1 else 401), {"WWW-Authenticate": "Basic"}, b""
        cgi = {"GIT_PROJECT_ROOT": str(self.folder), "GIT_HTTP_EXPORT_ALL": "1", "PATH": os.environ["PATH"]}
        cgi |= {"REQUEST_METHOD": method, "PATH_INFO": url.path, "QUERY_STRING": url.query}
        cgi |= {f"HTTP_{name.upper().replace('-', '_')}": value for name, value in headers.items()}
        cgi["CONTENT_TYPE"] = headers.get("Content-Type", "")
        reply = subprocess.run(["git", "http-backend"], input=body, env=cgi, capture_output=True).stdout
        head, _, content = reply.partition(b"\r\n\r\n")
        return 200, dict(line.split(": ", 1) for line in head.decode().splitlines()), content

    def serve_api(self, method, url, headers, body):
        if not (user := ACCOUNTS.get(headers.get("Authorization", "").removeprefix("Bearer "))):
            return 401, {}, {"message": "Bad credentials"}
        if url.path == "/api/v3/user":
            return (200, {}, user) if user["type"] == "User" else (403, {}, {"message": "Resource not accessible"})
        if (method, url.path) == ("GET", THREAD):
            query = {name: int(value) for name, (value,) in parse_qs(url.query).items()}
            page, size = query.get("page", 1), min(query.get("per_page", 30), 100)
            link = {"Link": f'<{self.url}{THREAD}?per_page={size}&page={page + 1}>; rel="next"'}
            return 200, link if page * size < len(self.comments) else {}, self.comments[(page - 1) * size : page * size]
        if len(text := json.loads(body)["body"]) > 65_536:
            return 422, {}, {"message": "Body is too long"}
        status, extra, happens = self.faults.pop(0) if self.faults else (200, {}, True)
        if not happens:
            return status, extra, {"message": "Resource not accessible by integration"}
        if (method, url.path) == ("POST", THREAD):
            return max(status, 201), extra, self.say(text, user)
        comment = self.comments[int(url.path.removeprefix(f"/api/v3/repos/{REPOSITORY}/issues/comments/")) - 1]
        comment["body"] = text
        return status, extra, comment


@pytest.fixture
def github(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.github = GitHub(tmp_path / "github", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.github
        server.shutdown()
