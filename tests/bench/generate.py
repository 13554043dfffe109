#!/usr/bin/env python3
"""Grows the release in fixtures/layouts/velero into a large dump. The same arguments give the same bytes.

Usage: generate.py SHAPE COUNT PATH

PATH ends in .yaml or .json, for one List, or else names a folder, for a file to each object.
"""

import base64
import copy
import gzip
import json
import random
import re
import sys
import textwrap
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

Object = dict[str, Any]

FIXTURE = Path(__file__).resolve().parents[2] / "fixtures/layouts/velero/resources"
WORDS = "cache queue index shard limit retry window batch route probe".split()
PLAIN = re.compile(r"(?!(true|false|null|y|n|yes|no|on|off)$)[A-Za-z][\w./+=-]*(:[\w.{}\"-]+)*")
RANDOM = random.Random(1)


def fixture(resource: str, name: str = "shop") -> Object:
    return json.loads((FIXTURE / resource / f"namespaces/store/{name}.json").read_text())


LIVE = [fixture(resource) for resource in ("configmaps", "services", "deployments.apps")]
RECORD = fixture("secrets", "sh.helm.release.v1.shop.v2")
RELEASE = json.loads(gzip.decompress(base64.b64decode(base64.b64decode(RECORD["data"]["release"]))))


def as_yaml(value: Any, margin: str = "") -> str:
    """A map or a list that is not empty, in kubectl's style."""
    if isinstance(value, list):
        return "".join(f"{margin}- {as_yaml(item, margin + '  ').lstrip()}" for item in value)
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


def settings(count: int) -> dict[str, str]:
    return {f"{'_'.join(RANDOM.sample(WORDS, 3))}_{n}".upper(): str(RANDOM.getrandbits(24)) for n in range(count)}


def fields(value: Any) -> Object:
    if isinstance(value, dict):
        return {f"f:{key}": fields(inner) for key, inner in value.items()}
    named = [item for item in value if "name" in item] if isinstance(value, list) else []
    return {f'k:{{"name":"{item["name"]}"}}': fields(item) for item in named}


def placed(item: Object, namespace: str, name: str) -> Object:
    identity = {"namespace": namespace, "name": name, "uid": str(uuid.UUID(int=RANDOM.getrandbits(128)))}
    return item | {"metadata": item["metadata"] | identity}


def release(name: str, parts: int, revisions: int, bulk: int) -> Iterator[Object]:
    """Each part is a ConfigMap, a Service and a Deployment, with `bulk` settings. One image is edited by hand."""
    namespace, manifest = name, ""
    for part in range(parts):
        config, service, deployment = copy.deepcopy(LIVE)
        config["data"]["app.conf"] = "".join(f"{key} = {text}\n" for key, text in (settings(bulk * 4) | {"a": 1}).items())
        container = deployment["spec"]["template"]["spec"]["containers"][0]
        container["env"] += [{"name": key, "value": text} for key, text in settings(bulk).items()]
        for item in (config, service, deployment):
            stated = {key: item[key] for key in ("data", "spec") if key in item}
            head = {"apiVersion": item["apiVersion"], "kind": item["kind"], "metadata": {"name": f"shop-{part}"}}
            manifest += f"---\n# Source: shop/templates/{item['kind'].lower()}.yaml\n{as_yaml(head | stated)}"
            item["metadata"]["annotations"] = {"meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": namespace}
            item["metadata"]["managedFields"] = [{"manager": "helm", "operation": "Update", "fieldsV1": fields(stated)}]
        if part == 0:
            container["image"] += "-hotfix"
            edited = fields({"spec": {"template": {"spec": {"containers": [{"name": "app", "image": ""}]}}}})
            deployment["metadata"]["managedFields"].append({"manager": "kubectl-set", "operation": "Update", "fieldsV1": edited})
        yield from (placed(item, namespace, f"shop-{part}") for item in (config, service, deployment))
    templates = [{"name": "templates/all.yaml", "data": base64.b64encode(manifest[:40_000].encode()).decode()}]
    for number in range(1, revisions + 1):
        status = "deployed" if number == revisions else "superseded"
        payload = RELEASE | {"name": name, "namespace": namespace, "version": number, "manifest": manifest}
        payload |= {"info": RELEASE["info"] | {"status": status}, "chart": RELEASE["chart"] | {"templates": templates}}
        packed = gzip.compress(json.dumps(payload, separators=(",", ":")).encode(), 1, mtime=0)
        record = placed(RECORD, namespace, f"sh.helm.release.v1.{name}.v{number}")
        record["metadata"]["labels"] = RECORD["metadata"]["labels"] | {"name": name, "status": status, "version": str(number)}
        yield record | {"data": {"release": base64.b64encode(base64.b64encode(packed)).decode()}}


def releases(count: int, parts: int, revisions: int, bulk: int) -> Iterator[Object]:
    for number in range(count):
        yield from release(f"store-{number}", parts, revisions, bulk)


def events(count: int) -> Iterator[Object]:
    yield from release("store", 10, 2, 0)
    for number in range(count):
        time = f"2026-03-02T{number // 3600 % 24:02}:{number // 60 % 60:02}:{number % 60:02}Z"
        about = {"apiVersion": "apps/v1", "kind": "Deployment", "namespace": "store", "name": f"shop-{number % 10}"}
        event = {"apiVersion": "v1", "kind": "Event", "metadata": {"creationTimestamp": time}, "involvedObject": about}
        event |= {"type": "Warning", "reason": "FailedCreate", "message": f"attempt {number} failed", "lastTimestamp": time}
        yield placed(event, "store", f"shop.{number:x}")


SHAPES: dict[str, Callable[[int], Iterator[Object]]] = {
    "cluster": lambda count: releases(count, parts=10, revisions=10, bulk=14),
    "releases": lambda count: releases(count, parts=1, revisions=2, bulk=0),
    "files": lambda count: releases(count // 100, parts=33, revisions=1, bulk=0),
    "revisions": lambda count: release("store", parts=1, revisions=count, bulk=0),
    "objects": lambda count: release("store", parts=-(-count // 3), revisions=2, bulk=0),
    "events": events,
}


def write(items: Iterator[Object], path: Path) -> None:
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
        else:
            out.write('{\n    "apiVersion": "v1",\n    "items": [')
            for number, item in enumerate(items):
                text = "\n" + json.dumps(item, indent=4, sort_keys=True)
                out.write("," * (number > 0) + text.replace("\n", "\n" + " " * 8))
            out.write('\n    ],\n    "kind": "List"\n}\n')


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[1] not in SHAPES:
        sys.exit(f"{__doc__}SHAPE is one of: {', '.join(SHAPES)}")
    write(SHAPES[sys.argv[1]](int(sys.argv[2])), Path(sys.argv[3]))
