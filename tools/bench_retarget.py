"""The benchmark's rows for retargeting: from another armature's action to the new one's keys."""

import bpy

import characters
import material
from bench import median_seconds
from mamm.job.tools.example import add_dancer
from playing import empty_scene

MINUTE, BONES = 1800, 65


def with_bones(seed: int, count: int) -> bpy.types.Object:
    """A character with fingers, and a tail that brings it to so many bones."""
    plan = characters.person(seed, fingers=4)
    names = [f"tail{n}" for n in range(count - len(plan.bones))]
    start, step = plan.bones["pelvis"][1], 0.8 / max(len(names), 1) * characters.Y
    plan.chain("pelvis", names, [start + n * step for n in range(1, len(names) + 2)], 0.01)
    return characters.build(plan, seed)[0]


def seconds(frames: int, bones: int, runs: int) -> float:
    """To put a clip of one character, with every bone keyed, on another."""
    empty_scene()
    dancer, giver = add_dancer(bpy.context, material.improvisation(frames)), with_bones(1, bones)
    bpy.ops.mamm.import_rig(armature=dancer.name)
    taker = with_bones(2, bones)

    def once() -> None:
        taker.mamm.clips.clear()
        taker.animation_data_clear()
        bpy.ops.mamm.import_rig(armature=giver.name)

    return median_seconds(once, runs)


def main(pot: float, runs: int) -> None:
    """Print the rows beside the recipe's time."""
    usual = seconds(MINUTE, BONES, runs)
    print(f"  retarget a minute: {usual:.2f} s, {pot / usual:.1f} times faster than the recipe")
    for title, size in {"frames": (10 * MINUTE, BONES), "bones": (MINUTE, 10 * BONES)}.items():
        print(f"    ten times the {title}: {seconds(*size, 1) / usual:.1f} times the time")
