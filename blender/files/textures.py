"""Lays materials out, for the time of an export, so that the FBX exporter finds their pictures."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import bpy
from bpy.types import Image, Material, NodeSocket, NodeTree, Object, ShaderNodeTexImage
from bpy_extras.node_shader_utils import PrincipledBSDFWrapper

from ..stubs import untyped


def expose(objects: list[Object], undo: ExitStack) -> None:
    """Make the objects' textures fit to embed, until `undo`."""
    images: dict[Image, None] = {}
    for material in dict.fromkeys(s.material for o in objects for s in o.material_slots):
        if material and (tree := material.node_tree):
            _link_color(material, tree, undo)
            nodes = (node for node in tree.nodes if isinstance(node, ShaderNodeTexImage))
            images |= {node.image: None for node in nodes if node.image}
    folder, taken = Path(undo.enter_context(tempfile.TemporaryDirectory())), set[str]()
    for image in images:
        _give_file(image, folder, taken, undo)


def _link_color(material: Material, tree: NodeTree, undo: ExitStack) -> None:
    """Only a picture that feeds a Principled BSDF directly is exported: no tinted or unlit one."""
    shader, output = untyped(PrincipledBSDFWrapper)(material).node_principled_bsdf, None
    if not shader and not (output := untyped(tree).get_output_node("ALL")):
        return
    socket = shader.inputs["Base Color"] if shader else output.inputs["Surface"]
    picture = next(_pictures_behind(socket), None)
    if not picture or (shader and socket.links[0].from_node == picture):
        return
    undo.callback(tree.links.new, socket.links[0].from_socket, socket)
    if not shader:
        shader = tree.nodes.new("ShaderNodeBsdfPrincipled")
        undo.callback(tree.nodes.remove, shader)
        tree.links.new(shader.outputs[0], socket)
    tree.links.new(untyped(picture).outputs["Color"], shader.inputs["Base Color"])


def _pictures_behind(socket: NodeSocket) -> Iterator[ShaderNodeTexImage]:
    """The nodes of the color pictures that reach a socket, the nearest first."""
    nodes = [link.from_node for link in socket.links or ()]
    for node in nodes:
        if isinstance(node, ShaderNodeTexImage):
            if node.image and not node.image.colorspace_settings.is_data:
                yield node
        else:
            behind = (link.from_node for each in node.inputs for link in each.links or ())
            nodes += [other for other in dict.fromkeys(behind) if other not in nodes]


def _give_file(image: Image, folder: Path, taken: set[str], undo: ExitStack) -> None:
    """An FBX knows a picture by its file's name, so each needs a file, and a name of its own."""
    file = Path(bpy.path.abspath(image.filepath_raw, library=image.library))
    is_unsaved = image.source == "GENERATED" or image.is_dirty
    if not (image.packed_file or is_unsaved or file.is_file()):
        return
    stem = file.stem if file.suffix else bpy.path.clean_name(image.name)
    suffix = file.suffix or f".{image.file_format.lower()}"
    while (stem + suffix).casefold() in taken:
        stem += "_"
    taken.add((stem + suffix).casefold())
    own = folder / (stem + suffix)
    if is_unsaved and not image.packed_file:
        untyped(image).save(filepath=str(own), save_copy=True)
    elif not image.packed_file:
        shutil.copyfile(file, own)
    undo.callback(setattr, image, "filepath_raw", image.filepath_raw)
    image.filepath_raw = str(own)
