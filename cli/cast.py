"""The command's options for a cast, and the file through which a farm's jobs share one solve."""

from argparse import Namespace
from pathlib import Path

import bpy
from bpy.types import Scene

from ..blender import names
from ..blender.properties import Setup, lists
from ..core.errors import MammError
from ..core.memo import digest
from ..core.model import Solution
from ..job.request import Request
from ..worker import wire


def choose(options: Namespace, scene: Scene, setup: Setup) -> None:
    """Give a lead the cast that the options name."""
    cast = setup.cast
    if options.partner is not None:
        rigs = [o for o in scene.objects if o.type == "ARMATURE" and o != setup.id_data]
        cast.partner = names.named(options.partner, rigs, "other armature")
    if options.group is not None:
        cast.group = names.named(options.group, bpy.data.collections, "collection")
        if not (cast.partner or cast.others()):
            raise MammError(f'"{options.group}" has no other armature. Name another collection.')
    cast.together = options.together.upper() if options.together else cast.together
    cast.delay = options.delay or cast.delay
    if options.formation:
        lists.resize(cast.formations, len(options.formation))
        meshes = [other for other in scene.objects if other.type == "MESH"]
        for formation, (frames, name) in zip(cast.formations, options.formation, strict=True):
            formation.object = names.named(name, meshes, "mesh")
            formation.frame_start, formation.frame_end = frames[0], frames[-1]
    for flag in ("together", "delay", "part") if not cast.others() else ():
        if getattr(options, flag):
            raise MammError(f"--{flag} needs a cast. Give --group.")
    if options.part and options.part.start > len(cast.others()):
        raise MammError(f"The cast has {1 + len(cast.others())} performers. Make fewer parts.")


def save_solution(request: Request, solution: Solution, path: Path) -> None:
    """Write a solution, and what it answers."""
    with path.open("wb") as file:
        wire.send(file, {"asked": _asked(request), "solution": solution})


def read_solution(request: Request, path: Path) -> Solution:
    """The inverse of `save_solution`, for the same request."""
    try:
        with path.open("rb") as file:
            saved = wire.receive(file)
        asked, solution = saved["asked"], saved["solution"]
    except (EOFError, ValueError, LookupError, TypeError) as error:
        raise MammError(f'"{path.name}" is no solution. Write one with --save-solution.') from error
    if asked != _asked(request):
        raise MammError(
            f'"{path.name}" was solved for another scene or other options. Use the same.'
        )
    return solution


def _asked(request: Request) -> str:
    """A digest of a request that another processor's rounding does not change."""
    problem, clips = request.problem, request.plan.clips
    cast = request.cast and [member.name for member in request.cast.members]
    played = [(clip.action, clip.first, clip.count, clip.mirrored) for clip in clips]
    return digest(
        request.frames, problem.settings.seed, problem.settings.takes, problem.lines, played, cast
    )
