"""Puts a .glb into the metres and seconds that the format demands.

Blender's exporter ignores the scene's unit scale, and mistimes a rate such as 29.97.
"""

import json
import struct
from pathlib import Path

import numpy as np

HEADER, CHUNK = struct.Struct("<4sII"), struct.Struct("<I4s")


def rescale(path: Path, metres: float, stretch: float) -> None:
    """Multiply a file's lengths by `metres`, and its times by `stretch`."""
    if metres == stretch == 1:
        return
    content, start = path.read_bytes(), HEADER.size + CHUNK.size
    end = start + CHUNK.unpack_from(content, HEADER.size)[0]
    gltf, binary = json.loads(content[start:end]), bytearray(content[end:])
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
    text = json.dumps(gltf, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    body = CHUNK.pack(len(text), b"JSON") + text + binary
    path.write_bytes(HEADER.pack(b"glTF", 2, HEADER.size + len(body)) + body)
