"""Files of earlier formats, in today's terms. docs/formats.md lists the differences."""

import logging
from collections.abc import Collection
from typing import Any

log = logging.getLogger(__name__)

# Settings of formats 1 and 2 that are now constants.
_FIXED = {
    "search": {"concentration": 10.83},
    "play": {"lopsided_share": 0.3, "hurry_share": 0.8},
    "train": {"ownership_weight": 2.0, "score_weight": 0.5},
    "eval": {"share": 0.06, "simulations": 16},
}


def _net(stored: dict[str, Any]) -> dict[str, Any]:
    return {"tactics": False, "pooling": 0, "dense": False, **stored}


def _tower(prefix: str, blocks: int, channels: int) -> list[tuple[str, str, int]]:
    residual = [("residual", f"{prefix}blocks.{block}", channels) for block in range(min(blocks, 1000))]
    return [("convolution", f"{prefix}stem", channels), *residual]


def checkpoint(header: dict[str, Any], arrays: Collection[str]) -> dict[str, Any]:
    if header["format"] >= 3:
        return header | {"net": _net(header["net"])}
    net, joined = _net(header["net"]), any("/" in name for name in arrays)
    method, layers = "alphago" if joined else "alphazero", _tower("", net["blocks"], net["channels"])
    if header["kind"] == "muzero":
        method, blocks = "muzero", net.get("dynamics_blocks") or -(-net["blocks"] // 2)
        layers += _tower("dynamics.", blocks, net["channels"])
    kind = "tower" if method == "muzero" else header["kind"]
    return header | {"method": method, "kind": kind, "net": net, "layers": layers}


def settings(stored: dict[str, Any]) -> dict[str, Any]:
    if "method" in stored:
        return stored
    for group, constants in _FIXED.items():
        for name, constant in constants.items():
            if stored.get(group, {}).get(name, constant) != constant:
                log.warning("%s.%s is no longer a setting. From here on it is %s.", group, name, constant)
    net = _net(stored.get("net", {}))
    method = "alphago" if "reinforce" in stored else "muzero" if net.get("dynamics") else "alphazero"
    return stored | {"method": method, "net": net, "search": {**stored.get("search", {}), "path": None}}


def state(header: dict[str, Any]) -> dict[str, Any]:
    if header["format"] >= 3:
        return header
    if "ladder" in header:  # which checkpoint ended a budget was not noted, but the last may have
        return header | {"ladder": header["ladder"] | {"finals": sorted(header["ladder"]["places"])[-1:]}}
    old = header["counters"]  # of one of AlphaGo's stages
    counters = {"seconds": 60 * old["minutes"]} | {key: old[key] for key in ("games", "steps", "evaluations")}
    return header | {"counters": counters, "replay": {"files": [[name, 0] for name in header["files"]]}}
