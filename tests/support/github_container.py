"""The action's image, built from the real Dockerfile and started with the runner's mounts."""

import json
import os
import shutil
import ssl
import subprocess
from pathlib import Path

import pytest
from support.github_runner import popen

ROOT = Path(__file__).parents[2]


class Container:
    def __init__(self, storage):
        self.buildah = [
            "buildah",
            "--root",
            storage / "images",
            "--runroot",
            storage / "run",
            "--storage-driver",
            "vfs",
        ]
        self.env = {"PATH": os.environ["PATH"], "BUILDAH_ISOLATION": "chroot"}

    def do(self, *args):
        done = subprocess.run([*self.buildah, *args], env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def build(self, rootfs):
        base = self.do("from", "scratch")
        self.do("add", base, rootfs, "/")
        # The build reaches the package index as this host does, which may be through a proxy with its own certificate.
        certificates = "/etc/ssl/certs/host.pem"
        self.do(
            "add", base, ssl.get_default_verify_paths().cafile or "/etc/ssl/certs/ca-certificates.crt", certificates
        )
        self.do("config", "--env", f"PIP_CERT={certificates}", "--env", "PATH=/usr/sbin:/usr/bin:/sbin:/bin", base)
        self.do("commit", "--quiet", "--rm", base, "localhost/base")
        self.do("build", "--pull-never", "--build-arg", "BASE=localhost/base", "--tag", "localhost/promptjury", ROOT)
        self.config = json.loads(self.do("inspect", "--type", "image", "localhost/promptjury"))["OCIv1"]["config"]
        self.name = self.do("from", "--pull-never", "localhost/promptjury")

    def start(self, workspace, files, env):
        (files / "home").mkdir()
        mounts = {"workspace": workspace, "home": files / "home", "workflow": files, "file_commands": files}
        env = env | {
            "HOME": "/github/home",
            "GITHUB_WORKSPACE": "/github/workspace",
            "GITHUB_EVENT_PATH": "/github/workflow/event.json",
            "GITHUB_OUTPUT": "/github/file_commands/output",
            "GITHUB_STEP_SUMMARY": "/github/file_commands/summary",
        }
        flags = [f"--volume={source}:/github/{name}" for name, source in mounts.items()]
        flags += [f"--env={name}={value}" for name, value in env.items()]
        command = ["run", "--workingdir=/github/workspace", *flags, self.name, "--", *self.config["Entrypoint"]]
        return popen([*self.buildah, *command], env=self.env)


@pytest.fixture(scope="session")
def container(tmp_path_factory):
    if not shutil.which("buildah") or not (rootfs := os.environ.get("PROMPTJURY_TEST_ROOTFS")):
        pytest.skip("needs buildah, and a base file system in PROMPTJURY_TEST_ROOTFS; .ci/run provides both")
    storage = tmp_path_factory.mktemp("buildah")
    try:
        built = Container(storage)
        built.build(rootfs)
        yield built
    finally:
        shutil.rmtree(storage)
