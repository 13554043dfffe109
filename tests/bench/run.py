#!/usr/bin/env python3
"""Measures and rewrites the table in docs/performance.md or, with --growth, checks that no shape of dump takes quadratic time."""

import argparse
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
PAGE = HERE.parents[1] / "docs/performance.md"
DUMPS = Path(tempfile.gettempdir()) / "helm-forensics-dumps"

# The shape, its count, the ending of its path, and its title.
SHAPES = [
    ("files", 100_000, "", "100,000 small files"),
    ("revisions", 20_000, ".yaml", "20,000 revisions of one release"),
    ("events", 200_000, ".yaml", "200,000 Events"),
    ("objects", 5_000, ".yaml", "One release of 5,000 objects"),
    ("releases", 2_400, ".yaml", "2,400 small releases"),
]
# Four times the input: linear work takes 4 times as long, and quadratic work 16.
MAX_GROWTH = 8


@dataclass(order=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def dump(shape: str, count: int, ending: str) -> Path:
    """Made on first use, by another process, since a child's peak memory counts its parent's."""
    path, partial = DUMPS / f"{shape}-{count}{ending}", DUMPS / f"partial-{shape}-{count}{ending}"
    if not path.exists():
        DUMPS.mkdir(exist_ok=True)
        if ending == ".tar.gz":
            with tarfile.open(partial, "w:gz", compresslevel=1) as archive:
                archive.add(dump(shape, count, ".yaml"), "objects.yaml")
        else:
            subprocess.run([sys.executable, HERE / "generate.py", shape, str(count), partial], check=True)
        partial.rename(path)
    return path


def measure(*command: str | Path, stdin: str | Path = os.devnull) -> Cost:
    with open(stdin, "rb") as source:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdin=source, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak)


def median(*command: str | Path, stdin: str | Path = os.devnull) -> Cost:
    return sorted(measure(*command, stdin=stdin) for _ in range(3))[1]


def check_analysis(program: str, path: Path, count: int) -> None:
    """A quick wrong answer is worth nothing."""
    releases = json.loads(subprocess.check_output([program, "analyze", path, "-o", "json"]))["releases"]
    intact = sum(revision["payload"] == "intact" for release in releases for revision in release["revisions"])
    edits = sum(entry["cause"] == "edit" for release in releases for entry in release["drift"])
    if (intact, edits) != (count * 10, count):
        sys.exit(f"{path}: {intact} intact revisions and {edits} edits, expected {count * 10} and {count}")


def table(program: str, peers: dict[str, str | None]) -> str:
    lines = ["| Dump | Size | Time | Peak memory | Parsing alone |", "|---|--:|--:|--:|---|"]

    def row(title: str, path: Path, cost: Cost, peer: str | None = None) -> None:
        size = sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())
        beside = ""
        if peer:
            theirs = median(peer, ".items | length", path)
            beside = f"{Path(peer).name}: {theirs.seconds:.2f} s ({theirs.seconds / cost.seconds:.1f}x), {theirs.peak_bytes / 1e6:,.0f} MB"
        lines.append(f"| {title} | {size / 1e6:,.0f} MB | {cost.seconds:.2f} s | {cost.peak_bytes / 1e6:,.0f} MB | {beside} |")
        print(lines[-1], flush=True)

    analyze = (program, "analyze", "-o", "json")
    for form, peer in peers.items():
        path = dump("cluster", 240, f".{form}")
        check_analysis(program, path, 240)
        row(f"240 releases, {form.upper()}", path, median(*analyze, path), peer)
    large = dump("cluster", 2400, ".yaml")
    row("2,400 releases, YAML", large, median(*analyze, large))
    row("The same, on standard input", large, median(*analyze, "-", stdin=large))
    row("The same, as a tar.gz", large, median(*analyze, dump("cluster", 2400, ".tar.gz")))
    row("The same, `history` of one release", large, median(program, "history", "store-0", large))
    for shape, count, ending, title in SHAPES:
        path = dump(shape, count, ending)
        row(title, path, median(*analyze, path))
    return "\n".join(lines)


def growth(program: str) -> bool:
    held = True
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch) / "copy.yaml"
        for shape, count, ending, title in SHAPES:
            for command in (["analyze"], ["analyze", "-o", "html"], ["timeline"], ["redact", "--out", str(copy)]):
                costs = []
                for size in (count // 4, count):
                    copy.unlink(missing_ok=True)
                    costs.append(measure(program, *command, dump(shape, size, ending)).cpu_seconds)
                held &= costs[1] <= MAX_GROWTH * max(costs[0], 0.05)
                name = " ".join(command).removesuffix(f" --out {copy}")
                print(f"{title}, {name}: {costs[1]:.2f} s of CPU, {costs[1] / costs[0]:.1f} times a quarter's", flush=True)
    return held


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="a release build of helm-forensics")
    parser.add_argument("--yq", help="Mike Farah's yq, to compare with")
    parser.add_argument("--jq", help="jq, to compare with")
    parser.add_argument("--growth", action="store_true")
    options = parser.parse_args()
    if options.growth:
        sys.exit(int(not growth(options.program)))
    figures = table(options.program, {"yaml": options.yq, "json": options.jq})
    page = PAGE.read_text()
    PAGE.write_text(f"{page[: page.index('## Figures')]}## Figures\n\n{figures}\n\n{page[page.index('## Method') :]}")
