"""Older manifests, rewritten as the current version's. The archive itself is read as it is."""

from typing import Any

JOB_KEYS = ("hole", "feather", "swap", "mirror_axis", "direction", "families")
NO_STEERING: dict[str, Any] = {"off": [], "solo": None, "nudges": {}, "takes": [], "not_here": {}, "use_here": {}}


def from_version_1(manifest: Any) -> Any:
    """Version 1 kept only the pixels of an applied fill, so one reopens with its hole and no steering."""
    plain = {"feather": 0, "swap": False, "mirror_axis": None, "direction": None, "pins": {}, "steering": NO_STEERING}

    def fill(entry: Any) -> Any:
        return {**entry, "kind": "removal", "cells": sorted(entry["hole"])}

    def layer(entry: Any) -> Any:
        settings = {**plain, "hole": entry["hole"], "families": manifest["families"]}
        return {**fill(entry), "hidden": False, "settings": settings}

    shots = [
        {**shot, "key": str(index), "allow": [], "fills": [layer(each) for each in shot["fills"]]}
        for index, shot in enumerate(manifest["shots"])
    ]
    job = {key: manifest[key] for key in JOB_KEYS} | {"pins": {shot["key"]: shot["pins"] for shot in shots[1:]}}
    return {
        **manifest,
        "shots": shots,
        "job": {**job, "steering": NO_STEERING},
        "steered": {**job, "steering": {**manifest["steering"], "takes": []}},
        "fill": manifest["fill"] and fill(manifest["fill"]),
        "reopened": [],
    }


def member_in_version_1(name: str) -> str:
    return name.removeprefix("job/").removeprefix("steered/").replace("/settings/", "/")
