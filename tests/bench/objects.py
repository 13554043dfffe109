"""Kubernetes objects and Helm records for the benchmark, written as kubectl writes them."""

import base64
import copy
import gzip
import json
import random
import re
import textwrap
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

Object = dict[str, Any]

FIXTURE = Path(__file__).resolve().parents[2] / "fixtures/layouts/velero/resources"
WORDS = "cache queue index shard limit retry window batch route probe".split()
PLAIN = re.compile(r"(?!(true|false|null|y|n|yes|no|on|off)$)[A-Za-z][\w./+=-]*(:[\w.{}\"-]+)*")
RANDOM = random.Random(1)
DAY = "2026-03-02"


def fixture(resource: str, name: str = "shop") -> Object:
    return json.loads((FIXTURE / resource / f"namespaces/store/{name}.json").read_text())


CONFIG, SERVICE, DEPLOYMENT = (fixture(resource) for resource in ("configmaps", "services", "deployments.apps"))
RECORD = fixture("secrets", "sh.helm.release.v1.shop.v2")
RELEASE = json.loads(gzip.decompress(base64.b64decode(base64.b64decode(RECORD["data"]["release"]))))


def as_yaml(value: Any, margin: str = "") -> str:
    """A map or a list that is not empty."""
    if isinstance(value, list):
        nested = (as_yaml(item, margin + "  ").lstrip() if isinstance(item, dict) else f"{json.dumps(item)}\n" for item in value)
        return "".join(f"{margin}- {item}" for item in nested)
    lines = []
    for key, inner in sorted(value.items()):
        if inner and isinstance(inner, (dict, list)):
            lines.append(f"{margin}{key}:\n{as_yaml(inner, margin + '  ' * isinstance(inner, dict))}")
        elif isinstance(inner, str) and inner.endswith("\n"):
            lines.append(f"{margin}{key}: |\n{textwrap.indent(inner, margin + '  ')}")
        else:
            plain = isinstance(inner, str) and PLAIN.fullmatch(inner)
            lines.append(f"{margin}{key}: {inner if plain else json.dumps(inner)}\n")
    return "".join(lines)


def at_second(second: int) -> str:
    return f"{DAY}T{second // 3600 % 24:02}:{second // 60 % 60:02}:{second % 60:02}Z"


def encoded(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def password() -> str:
    return f"Xq{RANDOM.getrandbits(64):016x}"


def settings(count: int) -> dict[str, str]:
    return {f"{'_'.join(RANDOM.sample(WORDS, 3))}_{n}".upper(): str(RANDOM.getrandbits(24)) for n in range(count)}


def stated(kind: str, name: str, api_version: str = "v1", **fields: Any) -> Object:
    """As a chart renders it."""
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}} | fields


def deployment(name: str, env: dict[str, str]) -> Object:
    spec = copy.deepcopy(DEPLOYMENT["spec"])
    spec["selector"]["matchLabels"] = spec["template"]["metadata"]["labels"] = {"app": name}
    spec["template"]["spec"]["containers"][0]["env"] += [{"name": key, "value": text} for key, text in env.items()]
    return stated("Deployment", name, "apps/v1", spec=spec)


def service(name: str) -> Object:
    return stated("Service", name, spec={"selector": {"app": name}, "ports": SERVICE["spec"]["ports"]})


def secret(name: str, passwords: list[str]) -> Object:
    return stated("Secret", name, type="Opaque", data={f"password{n}": encoded(text) for n, text in enumerate(passwords)})


def fields(value: Any) -> Object:
    """The `fieldsV1` of whoever wrote all of it."""
    if isinstance(value, dict):
        return {f"f:{key}": fields(inner) for key, inner in value.items()}
    named = [item for item in value if isinstance(item, dict) and "name" in item] if isinstance(value, list) else []
    return {f'k:{{"name":"{item["name"]}"}}': fields(item) for item in named}


def written(manager: str, part: Object, time: str) -> Object:
    body = {key: part[key] for key in ("data", "spec") if key in part}
    return {"manager": manager, "operation": "Update", "time": time, "fieldsV1": fields(body)}


def placed(item: Object, namespace: str) -> Object:
    identity = {"namespace": namespace, "uid": str(uuid.UUID(int=RANDOM.getrandbits(128))), "resourceVersion": "100"}
    return item | {"metadata": {"creationTimestamp": at_second(0)} | item["metadata"] | identity}


def live(item: Object, release: str, namespace: str, edit: Object | None = None) -> Object:
    """As the server has it. `edit` is the part of it that someone wrote by hand."""
    marks = {"meta.helm.sh/release-name": release, "meta.helm.sh/release-namespace": namespace}
    managers = [written("helm", item, at_second(0)), *([written("kubectl-edit", edit, at_second(80_000))] if edit else [])]
    metadata = {"annotations": marks, "labels": DEPLOYMENT["metadata"]["labels"], "managedFields": managers}
    if item["kind"] == "Deployment":
        return placed(item | {"metadata": item["metadata"] | metadata | {"generation": 2}, "status": DEPLOYMENT["status"]}, namespace)
    return placed(item | {"metadata": item["metadata"] | metadata}, namespace)


def rendered(items: Iterable[Object]) -> str:
    return "".join(f"---\n# Source: shop/templates/{item['kind'].lower()}.yaml\n{as_yaml(item)}" for item in items)


def records(name: str, namespace: str, manifests: list[str], values: Object, is_stuck: bool = False) -> Iterator[Object]:
    """One for each manifest."""
    newest = ["deployed", "pending-upgrade"] if is_stuck else ["deployed"]
    statuses = ["superseded"] * (len(manifests) - len(newest)) + newest
    chart = RELEASE["chart"] | {"templates": [{"name": "templates/all.yaml", "data": encoded(manifests[0][:40_000])}]}
    for number, (manifest, status) in enumerate(zip(manifests, statuses), 1):
        description = "Preparing upgrade" if status == "pending-upgrade" else "Upgrade complete"
        info = {"first_deployed": at_second(0), "last_deployed": at_second(number), "status": status, "description": description}
        payload = {"name": name, "info": info, "chart": chart, "config": values | {"build": number}, "manifest": manifest}
        payload |= {"version": number, "namespace": namespace}
        packed = gzip.compress(json.dumps(payload, separators=(",", ":")).encode(), 1, mtime=0)
        labels = RECORD["metadata"]["labels"] | {"name": name, "status": status, "version": str(number)}
        metadata = {"name": f"sh.helm.release.v1.{name}.v{number}", "labels": labels}
        data = {"release": base64.b64encode(base64.b64encode(packed)).decode()}
        yield placed(RECORD | {"metadata": metadata, "data": data}, namespace)


def write(items: Iterable[Object], path: Path) -> None:
    """One List for a path that ends in .yaml or .json, and otherwise a folder with a file for each object."""
    if path.suffix not in (".yaml", ".json"):
        for number, item in enumerate(items):
            folder = path / item["metadata"]["namespace"]
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{number}.yaml").write_text(as_yaml(item))
        return
    with path.open("w") as out:
        if path.suffix == ".yaml":
            out.write("apiVersion: v1\nitems:\n")
            out.writelines(as_yaml([item]) for item in items)
            out.write("kind: List\n")
            return
        out.write('{\n    "apiVersion": "v1",\n    "items": [')
        for number, item in enumerate(items):
            text = "\n" + json.dumps(item, indent=4, sort_keys=True)
            out.write("," * (number > 0) + text.replace("\n", "\n" + " " * 8))
        out.write('\n    ],\n    "kind": "List"\n}\n')
