#!/usr/bin/env python3
"""Condenses an API server's OpenAPI description into the table that `kube::shape` reads.

    kubectl get --raw /openapi/v2 | tests/scripts/api_table.py > src/kube/api.txt
"""

import json
import sys
from collections import Counter
from typing import Any

Schema = dict[str, Any]

HEADER = """\
# The fields of Kubernetes {version}, written by tests/scripts/api_table.py.
#
# kind GROUP/KIND PLURAL SCOPE TYPE
# type NAME FIELD[=SHAPE]...
#
# SHAPE: a type's name; Q, a quantity; ?, anything; nothing, a scalar;
#   {{}}SHAPE  a map
#   []SHAPE  a list that is replaced whole
#   [a,b]SHAPE  a list keyed by a and b, of which a client-side patch uses a
#   [-a,b]SHAPE  the same, but a client-side patch replaces it whole
# A leading ! marks a value with one owner, and ^ a union, of which a patch keeps only the stated members."""

SPECIAL = {"Quantity": "Q", "JSON": "?", "RawExtension": "?", "FieldsV1": "?"}


def short(reference: str) -> str:
    return reference.rsplit(".", 1)[-1]


class Table:
    def __init__(self, spec: Schema) -> None:
        self.definitions: dict[str, Schema] = spec["definitions"]
        self.uses = Counter(map(short, self.definitions))
        self.types: dict[str, str] = {}

    def name(self, key: str) -> str:
        """Adds the type, and those that it refers to, on first use."""
        name = short(key) if self.uses[short(key)] == 1 else ".".join(key.split(".")[-3:])
        if name not in self.types:
            self.types[name] = ""
            properties = self.definitions[key]["properties"]
            shapes = {field: self.shape(schema) for field, schema in properties.items() if field != "status"}
            self.types[name] = " ".join(f"{field}={shape}" if shape else field for field, shape in shapes.items())
        return name

    def shape(self, schema: Schema) -> str:
        key = schema.get("$ref", "").removeprefix("#/definitions/")
        if short(key).startswith("JSONSchemaPropsOr"):
            key = key[: key.rindex("Or")]
        target = self.definitions.get(key, {})
        strategy = schema.get("x-kubernetes-patch-strategy", "")
        atomic = (target | schema).get("x-kubernetes-map-type") == "atomic"
        marks = "!" * atomic + "^" * ("retainKeys" in strategy)
        if "properties" in target:
            return marks + self.name(key)
        if schema.get("type") == "array":
            merge_key = schema.get("x-kubernetes-patch-merge-key")
            keys = sorted(schema.get("x-kubernetes-list-map-keys", []), key=lambda name: name != merge_key)
            replaced = "-" * bool(keys and "merge" not in strategy)
            return f"[{replaced}{','.join(keys)}]{marks}{self.shape(schema['items'])}"
        if "additionalProperties" in schema:
            return f"{marks}{{}}{self.shape(schema['additionalProperties'])}"
        return SPECIAL.get(short(key), "")


def main() -> None:
    spec: Schema = json.load(sys.stdin)
    table = Table(spec)
    kinds: dict[str, str] = {}
    # Sorted, so that the newest version of a kind wins.
    for path, methods in sorted(spec["paths"].items()):
        create = methods.get("post", {})
        if "x-kubernetes-group-version-kind" in create and "{name}" not in path:
            kind = create["x-kubernetes-group-version-kind"]
            key = create["responses"]["200"]["schema"]["$ref"].removeprefix("#/definitions/")
            scope = "namespaced" if "{namespace}" in path else "cluster"
            if key.startswith("io.k8s.") and not kind["kind"].endswith("Review"):
                kinds[f"{kind['group']}/{kind['kind']}"] = f"{path.rsplit('/', 1)[-1]} {scope} {table.name(key)}"
    print(HEADER.format(version=spec["info"]["version"]))
    for kind, rest in sorted(kinds.items()):
        print("kind", kind, rest)
    for name, fields in sorted(table.types.items()):
        print("type", name, fields)


if __name__ == "__main__":
    main()
