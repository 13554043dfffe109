#!/usr/bin/env python3
"""Writes a large dump. The same arguments give the same bytes.

Usage: generate.py SHAPE COUNT PATH

PATH ends in .yaml or .json, for one List, or else names a folder, for a file to each object.
Every dump has a release called shop, with a Deployment of that name, and every release has a secret.
"""

import copy
import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from objects import (
    Object,
    at_second,
    deployment,
    live,
    password,
    placed,
    records,
    rendered,
    secret,
    service,
    settings,
    stated,
    write,
)

Objects = Iterator[Object]


def release(
    number: int = 0,
    *,
    parts: int = 1,
    bulk: int = 0,
    revisions: int = 2,
    is_edited: bool = True,
    is_stuck: bool = False,
    further: tuple[Object, ...] = (),
    own_namespace: bool = False,
) -> Objects:
    """Each part is a ConfigMap, a Service and a Deployment, with `bulk` settings. Each revision changes one variable.

    The manifests also state the `further` objects, whose live form is the caller's to write.
    """
    name = f"shop{number or ''}"
    namespace = f"store{number or ''}" if own_namespace else "store"
    values = {"auth": {"password": password()}}
    steady = [secret(name, [values["auth"]["password"]])]
    for part in (f"{name}-{n}" if n else name for n in range(parts)):
        text = "".join(f"{key} = {text}\n" for key, text in (settings(bulk * 4) | {"a": "1"}).items())
        steady += [stated("ConfigMap", part, data={"app.conf": text}), service(part)]
        steady += [deployment(part, settings(bulk))] * (part != name)
    env, common = settings(bulk), rendered([*steady, *further])
    versions = [deployment(name, env | {"BUILD": str(n)}) for n in range(1, revisions + 1)]
    yield from records(name, namespace, [common + rendered([version]) for version in versions], values, is_stuck)
    yield from (live(item, name, namespace) for item in steady)
    running, edit = copy.deepcopy(versions[-2 if is_stuck else -1]), None
    if is_edited:
        running["spec"]["template"]["spec"]["containers"][0]["image"] += "-hotfix"
        edit = {"spec": {"template": {"spec": {"containers": [{"name": "app", "image": ""}]}}}}
    yield live(running, name, namespace, edit)


def cluster(count: int, is_stuck: bool) -> Objects:
    for n in range(count):
        yield from release(n, parts=10, bulk=14, revisions=10, is_edited=n % 12 == 0, is_stuck=is_stuck, own_namespace=True)


def all_edited(build: Callable[[int], Object]) -> Objects:
    """A release with one more object, which the chart states as `build(0)` and someone has made `build(1)`."""
    yield from release(further=(build(0),))
    yield live(build(1), "shop", "store", edit=build(1))


def unkeyed_items(count: int) -> Objects:
    def ingress(version: int) -> Object:
        backend = {"service": {"name": "shop", "port": {"number": 80}}}
        paths = [{"path": f"/{version}", "pathType": "Prefix", "backend": backend}]
        rules = [{"host": f"h{n}.example.com", "http": {"paths": paths}} for n in range(count)]
        return stated("Ingress", "hosts", "networking.k8s.io/v1", spec={"rules": rules})

    return all_edited(ingress)


def shifted(count: int, version: int) -> dict[str, str]:
    """From one version to the next, a third of the entries go, a third change and a third come."""
    return {f"NAME_{n}": f"{version}-{n}" for n in range(version * count // 2, version * count // 2 + count)}


def crd_fields(count: int) -> Objects:
    def definition(version: int) -> Object:
        inner = {f"q{n}": {"type": "string", "description": f"Version {version} of this field."} for n in range(5)}
        schema = {"type": "object", "properties": {f"p{n}": {"type": "object", "properties": inner} for n in range(count)}}
        versions = [{"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}]
        spec = {"group": "example.com", "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"}, "versions": versions}
        return stated("CustomResourceDefinition", "widgets.example.com", "apiextensions.k8s.io/v1", spec=spec)

    for item in all_edited(definition):
        if item["kind"] == "CustomResourceDefinition":
            del item["metadata"]["namespace"]
        yield item


def sharers(count: int) -> Objects:
    common = stated("ConfigMap", "common", data={"key": "value"})
    yield live(common, "shop", "store")
    for n in range(count):
        yield from release(n, is_edited=False, further=(common,))


def lost_services(count: int) -> Objects:
    """The newest revision has made each Service select nothing."""
    workloads = [deployment(f"shop-{n}" if n else "shop", {}) for n in range(count)]
    fitting = [service(workload["metadata"]["name"]) for workload in workloads]
    lost = [item | {"spec": item["spec"] | {"selector": {"app": f"lost-{n}"}}} for n, item in enumerate(fitting)]
    yield from records("shop", "store", [rendered(workloads + services) for services in (fitting, lost)], {"password": password()})
    yield from (live(item, "shop", "store") for item in workloads + lost)


def secrets(count: int) -> Objects:
    passwords = [password() for _ in range(count)]
    holders = tuple(secret(f"keys-{n}", passwords[n : n + 10]) for n in range(0, count, 10))
    quoting = stated("ConfigMap", "quoting", data={f"line{n}": f"connect with {text} now" for n, text in enumerate(passwords)})
    yield from release(further=(*holders, quoting))
    yield from (live(item, "shop", "store") for item in (*holders, quoting))


def events(count: int) -> Objects:
    yield from release()
    about = {"apiVersion": "apps/v1", "kind": "Deployment", "namespace": "store", "name": "shop"}
    for n in range(count):
        said = {"type": "Warning", "reason": "FailedCreate", "message": f"attempt {n} failed", "lastTimestamp": at_second(n)}
        yield placed(stated("Event", f"shop.{n:x}", involvedObject=about, **said), "store")


def audit_line(number: int, user: str, program: str, target: Object, body: Object) -> str:
    event = {"kind": "Event", "apiVersion": "audit.k8s.io/v1", "auditID": str(number), "stage": "ResponseComplete", "verb": "patch"}
    event |= {"user": {"username": user}, "userAgent": f"{program}/v1.34.3", "objectRef": target, "responseStatus": {"code": 200}}
    return json.dumps(event | {"requestObject": body, "requestReceivedTimestamp": at_second(100 + number)}) + "\n"


def edit_line(number: int) -> str:
    target = {"resource": "deployments", "apiGroup": "apps", "namespace": "store", "name": "shop"}
    return audit_line(number, f"user{number % 7}", "kubectl", target, {"spec": {"replicas": number % 5}})


def unshown_line(number: int) -> str:
    """By turns, a lease's renewal and an operator's write to an object of no release."""
    if number % 2:
        lease = {"resource": "leases", "apiGroup": "coordination.k8s.io", "namespace": "kube-system", "name": "kube-scheduler"}
        return audit_line(number, "system:kube-scheduler", "kube-scheduler", lease, {})
    report = {"resource": "reports", "apiGroup": "example.com", "namespace": "scans", "name": f"scan-{number % 5000}"}
    return audit_line(number, "system:serviceaccount:scans:scanner", "scanner", report, {"spec": {"run": number}})


def pipeline_line(number: int) -> str:
    if number == 0:
        return "$ helm upgrade shop ./shop -n store --wait\n"
    return f"{at_second(number)} ready.go:425: [debug] Deployment is not ready: store/shop. {number} out of 1 expected pods are ready\n"


SHAPES: dict[str, Callable[[int], Objects]] = {
    "mild": lambda count: cluster(count, is_stuck=False),
    "troubled": lambda count: cluster(count, is_stuck=True),
    "files": lambda count: (item for n in range(count // 100) for item in release(n, parts=33, own_namespace=True)),
    "unkeyed-items": unkeyed_items,
    "keyed-items": lambda count: all_edited(lambda version: deployment("many", shifted(count, version))),
    "keys": lambda count: all_edited(lambda version: stated("ConfigMap", "many", data=shifted(count, version))),
    "crd-fields": crd_fields,
    "releases": lambda count: (item for n in range(count) for item in release(n, is_stuck=True)),
    "sharers": sharers,
    "services": lambda count: release(parts=count),
    "lost-services": lost_services,
    "revisions": lambda count: release(revisions=count, is_stuck=True),
    "secrets": secrets,
    "events": events,
}
# These are text files, to be read beside a dump of one release.
LINES: dict[str, Callable[[int], str]] = {"audit-edits": edit_line, "audit-unshown": unshown_line, "log-lines": pipeline_line}


def write_lines(shape: str, count: int, folder: Path) -> None:
    folder.mkdir()
    write(release(), folder / "objects.yaml")
    with (folder / ("pipeline.log" if shape == "log-lines" else "audit.log")).open("w") as out:
        out.writelines(map(LINES[shape], range(count)))
        if shape == "log-lines":
            out.write("Error: UPGRADE FAILED: context deadline exceeded\n")


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[1] not in SHAPES | LINES:
        sys.exit(f"{__doc__}SHAPE is one of: {', '.join(SHAPES | LINES)}")
    wanted, size, path = sys.argv[1], int(sys.argv[2]), Path(sys.argv[3])
    if wanted in LINES:
        write_lines(wanted, size, path)
    else:
        write(SHAPES[wanted](size), path)
