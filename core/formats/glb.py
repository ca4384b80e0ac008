"""Mends a .glb on its way into Blender or out of it."""

import json
import struct
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

HEADER, CHUNK = struct.Struct("<4sII"), struct.Struct("<I4s")


def rescale(path: Path, metres: float, stretch: float) -> None:
    """Multiply a file's lengths by `metres`, and its times by `stretch`.

    Blender's exporter ignores the scene's unit scale, and mistimes a rate such as 29.97.
    """
    if metres == stretch == 1:
        return
    gltf, binary = _unpacked(path.read_bytes())
    samplers = [s for animation in gltf.get("animations", ()) for s in animation["samplers"]]
    for accessor in (gltf["accessors"][n] for n in {sampler["input"] for sampler in samplers}):
        view = gltf["bufferViews"][accessor["bufferView"]]
        offset = CHUNK.size + view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        times = np.frombuffer(binary, "<f4", accessor["count"], offset)
        times *= stretch
        accessor["min"], accessor["max"] = [float(times[0])], [float(times[-1])]
    if metres != 1:
        (scene,) = gltf["scenes"]
        gltf["nodes"].append({"name": "Units", "scale": [metres] * 3, "children": scene["nodes"]})
        scene["nodes"] = [len(gltf["nodes"]) - 1]
    path.write_bytes(_packed(gltf, binary))


def merged(files: list[bytes]) -> bytes:
    """The first of some files of one character, with the animations of them all."""
    gltf, chunk = _unpacked(files[0])
    binary = chunk[CHUNK.size :]
    for other, data in map(_unpacked, files[1:]):
        copies: dict[int, int] = {}
        for animation in other.get("animations", ()):
            for sampler, role in product(animation["samplers"], ("input", "output")):
                if sampler[role] not in copies:
                    accessor = other["accessors"][sampler[role]]
                    view = other["bufferViews"][accessor["bufferView"]]
                    start, copies[sampler[role]] = view.get("byteOffset", 0), len(gltf["accessors"])
                    gltf["accessors"].append(accessor | {"bufferView": len(gltf["bufferViews"])})
                    gltf["bufferViews"].append(view | {"byteOffset": len(binary)})
                    binary += memoryview(data)[CHUNK.size + start :][: view["byteLength"]]
                sampler[role] = copies[sampler[role]]
            gltf.setdefault("animations", []).append(animation)
    gltf["buffers"][0]["byteLength"] = len(binary)
    return _packed(gltf, bytearray(CHUNK.pack(len(binary), b"BIN\0")) + binary)


def with_skin(content: bytes) -> bytes:
    """A VRM animation whose hips, and all that hangs from them, are the joints of a skin."""
    try:
        gltf, binary = _unpacked(content)
        joints = [
            gltf["extensions"]["VRMC_vrm_animation"]["humanoid"]["humanBones"]["hips"]["node"]
        ]
        for joint in joints:
            joints += [c for c in gltf["nodes"][joint].get("children", ()) if c not in joints]
    except (ValueError, LookupError, TypeError, struct.error) as error:
        raise RuntimeError("it is not a VRM animation of a body") from error
    return _packed({"skins": [{"joints": joints}]} | gltf | {"extensionsRequired": []}, binary)


def _unpacked(content: bytes) -> tuple[dict[str, Any], bytearray]:
    start = HEADER.size + CHUNK.size
    end = start + CHUNK.unpack_from(content, HEADER.size)[0]
    return json.loads(content[start:end]), bytearray(content[end:])


def _packed(gltf: dict[str, Any], binary: bytearray) -> bytes:
    text = json.dumps(gltf, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    body = CHUNK.pack(len(text), b"JSON") + text + binary
    return HEADER.pack(b"glTF", 2, HEADER.size + len(body)) + body
