"""Imports run one way, and each process loads only what it should."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["core", "solver", "worker", "blender", "job", "operators", "ui", "cli"]
BLENDER = {"aud", "blf", "bmesh", "bpy", "bpy_extras", "gpu", "gpu_extras", "mathutils"}
HEAVY = {"librosa", "numba", "scipy", "torch"}
MOST_FILES = 24


def parts_of(path):
    return tuple(p for p in path.relative_to(ROOT).with_suffix("").parts if p != "__init__")


MODULES = {parts_of(path): path for layer in LAYERS for path in ROOT.glob(f"{layer}/**/*.py")}


def imports(module):
    """The add-on's modules and the outside packages that a module imports when it runs."""
    path, inside, outside = MODULES[module], set(), set()
    tree = ast.parse(path.read_text(encoding="utf-8"))
    for node in ast.walk(tree):
        if isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING":
            node.body.clear()
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = path.relative_to(ROOT).parts[: -node.level]
            base += tuple(node.module.split(".")) if node.module else ()
            inside |= {(*base, a.name) if (*base, a.name) in MODULES else base for a in node.names}
        elif isinstance(node, ast.Import | ast.ImportFrom):
            outside |= {(getattr(node, "module", "") or a.name).split(".")[0] for a in node.names}
    return inside & MODULES.keys(), outside


def test_every_package_is_a_layer_and_no_folder_is_a_heap():
    assert {path.parent.name for path in ROOT.glob("*/__init__.py")} == set(LAYERS)
    assert max(len(list(p.parent.glob("*.py"))) for p in MODULES.values()) <= MOST_FILES


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_below_it(layer):
    for module in (module for module in MODULES if module[0] == layer):
        inside, outside = imports(module)
        assert {other[0] for other in inside} <= set(LAYERS[: LAYERS.index(layer) + 1]), module
        assert "mamm" not in outside
        assert not outside & (BLENDER if layer in LAYERS[:3] else set()), module
        assert not outside & (set() if layer == "solver" else HEAVY), module
        assert layer != "core" or outside <= {"numpy", *sys.stdlib_module_names}, module


def test_no_modules_import_each_other_in_a_circle():
    order = TopologicalSorter({module: imports(module)[0] for module in MODULES}).static_order()
    assert set(order) == MODULES.keys()


@pytest.mark.parametrize("layer", ["core", "blender"])
def test_nor_do_the_folders_of_a_layer(layer):
    needs = {module[:2]: set() for module in MODULES if module[0] == layer}
    for module in (module for module in MODULES if module[0] == layer):
        needs[module[:2]] |= {m[:2] for m in imports(module)[0] if m[0] == layer} - {module[:2]}
    assert set(TopologicalSorter(needs).static_order()) == needs.keys()


def test_blender_aligns_without_loading_torch_and_starts_no_worker_before():
    script = f"""
import os, sys, bpy, mamm
from mamm.job.session import session
mamm.register()
idle = session.worker is None
bpy.ops.mamm.load_example()
bpy.ops.mamm.align()
print("seen", idle, len(bpy.context.object.mamm.takes), {HEAVY} & set(sys.modules), flush=True)
os._exit(0)
"""
    said = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True)
    assert "seen True 1 set()" in said.stdout, said.stderr
