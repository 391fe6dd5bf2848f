"""promptjury's speed and memory, beside its peers and against its targets, as Markdown.

A time is the median of whole processes, and memory their highest peak. It exits with 1 if a tool gave a wrong
result, but not for a missed target.
"""

import argparse
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import markdown
from speed.bench import Bench, WrongResult
from speed.endpoint import start_endpoint
from speed.environments import Environment, install_peer, install_promptjury
from speed.sections import budgets, features, image, interfaces, page, peers

SECTIONS = {
    "peers": peers,
    "budgets": budgets,
    "features": features,
    "interfaces": interfaces,
    "page": page,
    "image": image,
}
OFFLINE = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
"""Runs a command with no network but its own loopback. promptfoo calls home even with its telemetry off."""


def parse_arguments() -> argparse.Namespace:
    names = "\n".join(f"  {name}: {' '.join(section.ROWS)}" for name, section in SECTIONS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"sections and rows:\n{names}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("names", nargs="*", default=list(SECTIONS), metavar="SECTION|ROW", help="what to measure (default: all)")
    add("--repeat", type=int, default=3, metavar="N", help="runs of each process (default: 3)")
    add("--patience", type=float, default=40, metavar="S", help="repeat none that has used S seconds (default: 40)")
    add(
        "--peers",
        choices=["all", "quick", "none"],
        default="quick",
        help=f"`quick`, the default, runs only {peers.FASTEST_PEER} on the long rows; `all` runs every peer on each",
    )
    add("--promptfoo", action="store_true", help="also measure promptfoo; needs Linux and Node.js 22")
    add("--offline", action="store_true", help=argparse.SUPPRESS)
    add("--scale", type=float, default=1, help="multiplies every size; the targets are set for 1")
    add("--no-install", action="store_true", help="measure the promptjury of this Python's own environment")
    arguments = parser.parse_args()
    if unknown := set(arguments.names).difference(SECTIONS, *(section.ROWS for section in SECTIONS.values())):
        parser.error(f"no section or row `{min(unknown)}`; choose from\n{names}")
    if min(arguments.repeat, arguments.patience, arguments.scale) <= 0:
        parser.error("--repeat, --patience and --scale must be above 0")
    return arguments


def introduce(bench: Bench) -> None:
    tools = [f"promptjury {bench.ours.version('promptjury')}"]
    tools += [f"{name} {peer.version(name)}" for name, peer in bench.peers.items()]
    print("# Speed")
    markdown.paragraph(f"{', '.join(tools)}. {markdown.machine()}.")
    markdown.paragraph("Each cell has the median time of whole processes, their range, and their highest peak memory.")
    if bench.scale != 1:
        markdown.paragraph(f"Sizes are scaled by {bench.scale:g}, so the targets do not apply.")


def print_tables(bench: Bench, chosen: dict[str, list[str]]) -> bool:
    """Whether every result was right."""
    right = True
    for name, rows in chosen.items():
        section = SECTIONS[name]
        markdown.paragraph(f"## {section.TITLE}\n\n{section.NOTE}")
        markdown.header("Row", *section.COLUMNS)
        for row in rows:
            with TemporaryDirectory(dir=bench.scratch) as scratch:  # some rows leave gigabytes
                try:
                    markdown.row(row, *section.ROWS[row](replace(bench, scratch=Path(scratch))))
                except WrongResult as wrong:
                    markdown.row(row, "**wrong result**")
                    print(wrong, file=sys.stderr)
                    right = False
    return right


def main() -> int:
    arguments = parse_arguments()
    chosen = {
        name: rows
        for name, section in SECTIONS.items()
        if (rows := [row for row in section.ROWS if {name, row} & set(arguments.names)])
    }
    ours = Environment("promptjury", Path(sys.prefix)) if arguments.no_install else install_promptjury()
    peer_names = [name for name in peers.PEERS if name != "promptfoo" or arguments.promptfoo]
    with_peers = arguments.peers != "none" and ("peers" in chosen or "size" in chosen.get("budgets", ()))
    others = {name: install_peer(name) for name in peer_names if with_peers}
    if "promptfoo" in others and not arguments.offline:
        return subprocess.run([*OFFLINE, sys.executable, *sys.argv, "--offline"]).returncode
    if arguments.offline:
        chosen.pop("image", None)  # its build downloads packages
    settings = arguments.repeat, arguments.patience, arguments.scale, arguments.peers == "all"
    with start_endpoint() as endpoint, TemporaryDirectory(prefix="promptjury-bench-") as scratch:
        bench = Bench(ours, others, endpoint, *settings, Path(scratch))
        introduce(bench)
        return 0 if print_tables(bench, chosen) else 1


if __name__ == "__main__":
    sys.exit(main())
