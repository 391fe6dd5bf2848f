"""Building the action's image, as the tests build it."""

import os
import shutil
import sys
import time
from pathlib import Path

from harness.files import ROOT

from speed.bench import Bench, WrongResult
from speed.environments import CACHE

TITLE = "The image"
NOTE = "One build of the Dockerfile by buildah, on the tests' base image, with no cached layer and with its downloads."
COLUMNS = ("Workload", "Result")


def build(bench: Bench) -> list[object]:
    rootfs = Path(os.environ.get("PROMPTJURY_TEST_ROOTFS") or CACHE / "promptjury-ci/rootfs")
    if not shutil.which("buildah") or not rootfs.is_dir():
        return ["image build", "skipped: needs buildah, and the base file system that .ci/real-parts makes"]
    sys.path.append(str(ROOT / "tests"))
    from support.github_container import Container

    seconds = {}

    class Timed(Container):
        def do(self, *args: str) -> str:
            start = time.perf_counter()
            output = super().do(*args)
            seconds[args[0]] = time.perf_counter() - start
            return output

    try:
        Timed(bench.new_folder()).build(rootfs)
    except AssertionError as failure:
        raise WrongResult(str(failure)) from None
    return ["image build", f"{seconds['build']:.0f} s"]


ROWS = {"build": build}
