#!/usr/bin/env python3
"""Measures a release build, and rewrites a table of docs/performance.md."""

import argparse
import json
import os
import re
import resource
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
MIB = 1 << 20

# Each shape's larger count, the ending of its path, and what is counted.
AXES = {
    "unkeyed-items": (5_000, ".json", "edited Ingress rules"),
    "keyed-items": (5_000, ".json", "edited variables"),
    "keys": (10_000, ".json", "edited keys"),
    "crd-fields": (2_000, ".json", "edited CRD fields"),
    "releases": (5_000, ".json", "stuck releases"),
    "sharers": (2_000, ".json", "releases that share an object"),
    "services": (5_000, ".json", "Services with Deployments"),
    "lost-services": (5_000, ".json", "Services that select nothing"),
    "revisions": (5_000, ".json", "revisions"),
    "secrets": (20_000, ".json", "known secrets"),
    "events": (50_000, ".json", "Events"),
    "files": (20_000, "", "files"),
    "audit-edits": (10_000, "", "audited edits"),
    "audit-unshown": (1_000_000, "", "audit entries that are not shown"),
    "log-lines": (500_000, "", "lines of a pipeline's log"),
}
COMMANDS = [
    *(f"analyze DUMP -o {form}" for form in ("text", "json", "yaml", "ndjson", "markdown", "reply", "html")),
    "plan DUMP --max-risk destructive",
    "list DUMP",
    "history shop DUMP",
    "status shop DUMP --at 2026-03-02T23:00:00Z",
    "get all shop DUMP",
    "get values shop DUMP --with-drift",
    "objects DUMP -o yaml",
    "diff shop DUMP",
    "blame shop DUMP --object Deployment/shop",
    "predict shop DUMP --rollback 1",
    "preflight DUMP --to-helm 4",
    "timeline DUMP",
    "compare DUMP DUMP",
    "redact DUMP --out -",
]
MOST_GROWTH = 15
# Below this, the start of the program and the clock's steps outweigh the work.
LEAST_CPU_SECONDS = 0.03
MOST_CPU_SECONDS = 90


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
            subprocess.run([sys.executable, "-B", HERE / "generate.py", shape, str(count), partial], check=True)
        partial.rename(path)
    return path


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())


def measure(*command: str | Path, stdin: str | Path = os.devnull, limit: int = resource.RLIM_INFINITY) -> Cost:
    """A run that is stopped at `limit` seconds of CPU time counts with what it had used."""
    with open(stdin, "rb") as source:
        start = time.perf_counter()
        child = subprocess.Popen(
            command,
            stdin=source,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (limit, limit)),
        )
        _, status, usage = os.wait4(child.pid, 0)
    cost = Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)
    if status and not 0 < limit <= cost.cpu_seconds * 1.2:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return cost


def median(*command: str | Path, stdin: str | Path = os.devnull) -> Cost:
    return sorted(measure(*command, stdin=stdin) for _ in range(3))[1]


def check_analysis(program: str, path: Path, is_troubled: bool) -> None:
    """A quick wrong answer is worth nothing."""
    with subprocess.Popen([program, "analyze", path, "-o", "ndjson"], stdout=subprocess.PIPE) as child:
        rules = [json.loads(line)["rule"] for line in child.stdout or []]
    found, due = (rules.count("drift"), rules.count("operation-pending")), (20, 240 * is_troubled)
    if found != due:
        sys.exit(f"{path}: {found} edited and stuck releases, expected {due}")


def speed(program: str, peers: dict[str, str]) -> list[str]:
    lines = ["| Work | Dump | Time | Peak memory | Parsing alone |", "|---|--:|--:|--:|---|"]

    def row(title: str, path: Path, cost: Cost, peer: str) -> None:
        theirs = median(peer, ".items | length", path)
        beside = f"{Path(peer).name}: {theirs.seconds:.2f} s ({theirs.seconds / cost.seconds:.1f} times), {theirs.peak_bytes / 1e6:,.0f} MB"
        lines.append(f"| {title} | {size_of(path) / 1e6:,.0f} MB | {cost.seconds:.2f} s | {cost.peak_bytes / 1e6:,.0f} MB | {beside} |")
        print(lines[-1], flush=True)

    analyze = (program, "analyze", "-o", "json")
    for shape in ("mild", "troubled"):
        for form, peer in peers.items():
            path = dump(shape, 240, f".{form}")
            check_analysis(program, path, shape == "troubled")
            row(f"`analyze`, {shape}, {form.upper()}", path, median(*analyze, path), peer)
    path = dump("mild", 240, ".yaml")
    row("`redact`, mild, YAML", path, median(program, "redact", path, "--out", "-"), peers["yaml"])
    large = dump("mild", 2400, ".yaml")
    lines += ["", f"| 2,400 releases, mild, {size_of(large) / 1e6:,.0f} MB of YAML | Time | Peak memory |", "|---|--:|--:|"]
    for title, cost in {
        "`analyze`": median(*analyze, large),
        "`analyze`, from standard input": median(*analyze, "-", stdin=large),
        "`analyze`, from a tar.gz": median(*analyze, dump("mild", 2400, ".tar.gz")),
        "`history` of one release": median(program, "history", "shop", large),
    }.items():
        lines.append(f"| {title} | {cost.seconds:.2f} s | {cost.peak_bytes / 1e6:,.0f} MB |")
        print(lines[-1], flush=True)
    return lines


def growth(program: str, shapes: list[str], commands: list[str]) -> tuple[list[str], bool]:
    """The table, and whether every command kept within the limits."""
    lines = ["| Axis | Dump | `analyze`, CPU time | Most growth of any command | Most memory of any command |", "|---|--:|--:|--:|--:|"]
    held = True
    for shape in shapes:
        count, ending, title = AXES[shape]
        paths = [dump(shape, size, ending) for size in (count // 10, count)]
        size, results = size_of(paths[1]), []
        for command in commands:
            words = command.split()
            small, large = (
                measure(program, *(path if word == "DUMP" else word for word in words), limit=MOST_CPU_SECONDS) for path in paths
            )
            factor = large.cpu_seconds / max(small.cpu_seconds, LEAST_CPU_SECONDS)
            allowed = 100 * MIB + (0 if shape == "audit-unshown" else 4 * size * words.count("DUMP"))
            if factor > MOST_GROWTH or large.peak_bytes > allowed:
                held = False
                costs = f"{small.cpu_seconds:.2f} s became {large.cpu_seconds:.2f} s, {large.peak_bytes // MIB} of {allowed // MIB} MiB"
                print(f"OVER {shape}: {command}: {costs}", flush=True)
            results.append((large.cpu_seconds, factor, large.peak_bytes))
        seconds, factors, peaks = zip(*results)
        lines.append(f"| {count:,} {title} | {size / 1e6:,.1f} MB | {seconds[0]:.2f} s | {max(factors):.1f} | {max(peaks) / 1e6:,.0f} MB |")
        print(lines[-1], flush=True)
    return lines, held


def rewrite(heading: str, table: list[str]) -> None:
    """Replaces the tables that directly follow a heading."""
    old = re.compile(rf"(?<=^## {heading}\n\n)(\|.*\n|\n(?=\|))*", re.MULTILINE)
    PAGE.write_text(old.sub(lambda _: "\n".join(table) + "\n", PAGE.read_text(), count=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="a release build of helm-forensics")
    tables = parser.add_subparsers(dest="table", required=True)
    beside = tables.add_parser("speed", help="time large dumps, beside programs that only parse them")
    beside.add_argument("--yq", default="yq", help="Mike Farah's yq")
    beside.add_argument("--jq", default="jq")
    tenfold = tables.add_parser("growth", help="run every command on ten times the input, and fail if one is past the limits")
    tenfold.add_argument("--axis", action="append", choices=AXES, help="only this axis; the page stays as it is")
    tenfold.add_argument("--command", default="", help="only commands that contain this; the page stays as it is")
    options = parser.parse_args()
    if options.table == "speed":
        # Debian's yq is another program, and five times slower.
        if "mikefarah" not in subprocess.run([options.yq, "--version"], capture_output=True, text=True, check=False).stdout:
            parser.error(f"{options.yq} is not Mike Farah's yq; name that one with --yq")
        return rewrite("Speed", speed(options.program, {"yaml": options.yq, "json": options.jq}))
    table, held = growth(options.program, options.axis or list(AXES), [one for one in COMMANDS if options.command in one])
    if not options.axis and not options.command:
        rewrite("Growth", table)
    sys.exit(int(not held))


if __name__ == "__main__":
    main()
