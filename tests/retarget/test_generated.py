"""Characters whose true bones only the tests know. MAMM_CHARACTERS=0:200 tries more seeds."""

import os

import bpy
import numpy as np
import pytest
from mathutils import Matrix

import characters
import material
import rigs
import stage
from mamm.blender.read import bodies
from mamm.core.body.parts import parts_of
from mamm.core.maths import rotations

SEEDS = range(*map(int, os.environ.get("MAMM_CHARACTERS", "0:8").split(":")))


def give(rig, other):
    bpy.context.view_layer.objects.active = rig
    assert bpy.ops.mamm.import_rig(armature=other.name) == {"FINISHED"}


def dance(frames):
    whole = material.dance.dance(30)
    return stage.dancer(
        material.Routine(whole.hips[frames], {n: t[frames] for n, t in whole.turns.items()})
    )


@pytest.mark.parametrize("skin", [True, False])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_persons_parts_are_found_with_no_names_and_no_motion(scene, seed, skin):
    plan = characters.person(seed)
    rig, names = characters.build(plan, seed, skin)
    body = bodies.character(rig, None, (), {}, 30).body
    found = {body.flesh.skeleton.names[node]: part for node, part in parts_of(body).items()}
    found = {true: found[name] for true, name in names.items()}
    assert (body.kind, found["pelvis"], found["head"]) == ("a person", "pelvis", "head")
    for end, side in ((".L", "left"), (".R", "right")):
        for part in ("thigh", "shin", "foot", "toes", "collar", "arm", "forearm", "hand"):
            assert found.get(part + end, f"{side} {part}") == f"{side} {part}"
        for bone, part in (("thumb0", "thumb"), ("finger00", "finger"), ("finger12", "finger")):
            assert found.get(bone + end, f"{side} {part}") == f"{side} {part}"
    others = {
        "twist": "twist",
        "hair": "extra",
        "skirt": "extra",
        "target": "control",
        "pole": "control",
    }
    for true, part in found.items():
        assert all(part == wanted for start, wanted in others.items() if true.startswith(start)), (
            true
        )


@pytest.mark.parametrize("seed", SEEDS)
def test_a_dance_goes_from_one_stranger_to_another(scene, played, seed):
    dancer = dance(slice(230, 470))
    first, first_names = characters.build(characters.person(seed + 500), seed + 500, seed % 2)
    give(first, dancer)
    second, names = characters.build(characters.person(seed), seed, seed % 3)
    rests = [bone.matrix_local.copy() for bone in second.data.bones]
    give(second, first)
    source = played(dancer)
    for result in (played(first, first_names), played(second, names)):
        errors, (slide, hover) = result.limb_errors(source), result.footing(source)
        assert errors[:4].mean() < 7
        assert errors[4:].mean() < 12
        assert slide < 0.04
        assert hover < 0.02
    assert rests == [bone.matrix_local for bone in second.data.bones]


@pytest.mark.parametrize("seed", SEEDS[: max(len(SEEDS) // 4, 3)])
def test_one_animal_walks_as_another_does_and_as_far_for_its_height(scene, played, seed):
    beast = rigs.beast(70)
    rig, names = characters.build(characters.animal(seed), seed, seed % 2)
    give(rig, beast)
    result, heads = played(rig, names), []
    for frame in range(1, 71):
        scene.frame_set(frame)
        heads.append([beast.pose.bones[f"b{n}"].tail.copy() for n in (3, 5, 7, 9)])
    steps = rotations.length(np.diff(heads, axis=0)).T
    for paw, own in zip(("foot.L", "foot.R", "hand.L", "hand.R"), steps, strict=True):
        at = result.at(paw)
        assert rotations.length(np.diff(at, axis=0))[own < 1e-4].mean() * 30 < 0.05
        assert np.abs(at[1:, 2] - result.rest(paw)[2])[own < 1e-4].mean() < 0.02
    travel = np.diff(result.at("pelvis")[[0, -1]], axis=0)[0] / result.rest("thigh.L")[2]
    ahead = rotations.unit((result.rest("head") - result.rest("pelvis")) * (1, 1, 0))
    assert travel @ ahead == pytest.approx(0.35 * 69 / 30 / 0.5, rel=0.1)


def test_a_clip_and_a_character_may_lie_on_their_backs(scene, played):
    dancer = stage.walker(61)
    upright = played(dancer)
    dancer.rotation_euler.x = -np.pi / 2
    rig, names = characters.build(characters.person(3), 3, lying=True)
    give(rig, dancer)
    result = played(rig, names)
    assert result.limb_errors(upright).mean() < 5
    assert 0 < result.at("foot.L")[:, 2].min() < 0.25


def test_a_cycle_still_closes(scene, played):
    rig, names = characters.build(characters.person(5), 5)
    give(rig, stage.walker(33))
    result = played(rig, names)
    for bone in ("foot.L", "shin.R", "hand.L"):
        seen = result.at(bone) - result.at("pelvis")
        assert seen[0] == pytest.approx(seen[-1], abs=1e-3)


def holding(hand, frames=40):
    """The dancer, who brings her hands to a place from the shoulders."""
    walk = material.walk(frames)
    hands = np.linspace((0.15, -0.2, -0.4), hand, frames // 2)[
        np.arange(frames).clip(max=frames // 2 - 1)
    ]
    feet = np.tile((0.16, 0, 0.08), (frames, 2, 1))
    return stage.dancer(
        material.dance.posed(
            0 * walk.hips + (0, 0, 0.9), 0 * walk.hips, np.stack([hands] * 2, 1), feet
        )
    )


def test_hands_that_meet_still_meet_on_broad_shoulders(scene, played):
    dancer = holding((-0.16, -0.3, -0.1))
    rig, names = characters.build(characters.person(4, belly=0.26), 4, skin=False)
    give(rig, dancer)
    gaps = []
    for body in (played(dancer), played(rig, names)):
        arm = sum(
            rotations.length(body.span(*s, "L"))[0]
            for s in (("arm", "forearm"), ("forearm", "hand"))
        )
        palms = [
            body.at(f"hand.{s}") + 0.15 * arm * rotations.unit(body.span("forearm", "hand", s))
            for s in "LR"
        ]
        gaps.append(rotations.length(palms[0] - palms[1])[-1] / arm)
    assert gaps[0] < 0.25
    assert gaps[1] == pytest.approx(gaps[0], abs=0.06)


def test_hands_stay_out_of_a_fat_trunk(scene, played):
    dancer, plan, depths = holding((-0.1, -0.13, -0.3)), characters.person(4, belly=0.3), []
    for name, bone in plan.bones.items():
        plan.bones[name] = (*bone[:3], 0.6) if bone[3] == 0.3 else bone
    for skin in (False, True):
        rig, names = characters.build(plan, 4, skin)
        give(rig, dancer)
        scene.frame_set(40)
        wrist, trunk = (
            rig.pose.bones[names["hand.L"]].head,
            [n for n in names if n.startswith(("pelvis", "spine"))],
        )
        unit = rig.data.bones[names["hand.L"]].length / 0.1
        seen = [
            (rig.pose.bones[names[n]], rig.pose.bones[names[n]].matrix.inverted() @ wrist)
            for n in trunk
        ]
        depths.append(
            max(
                0.42 - max(abs(at.x), abs(at.z)) / unit
                for bone, at in seen
                if 0 <= at.y <= bone.length
            )
        )
    assert depths[0] > 0.05
    assert depths[1] < 0


def test_fingers_that_the_clip_lacks_curl_toward_the_palm(scene, played):
    rig, names = characters.build(characters.person(2, fingers=4), 2)
    give(rig, stage.walker(40))
    result = played(rig, names)
    for side, sign in (("L", 1), ("R", -1)):
        first, last = (result.rest(f"finger{n}0.{side}") for n in (0, 3))
        along = result.rest(f"finger01.{side}") - first
        inward = rotations.rotate(
            result.turn(f"hand.{side}"), sign * rotations.unit(np.cross(along, first - last))
        )
        curl = rotations.dot(rotations.unit(result.span("finger11", "finger12", side)), inward)
        assert 20 < np.degrees(np.arcsin(curl)).min() <= np.degrees(np.arcsin(curl)).max() < 60


def test_a_rest_in_mid_dance_gives_the_same_as_one_that_stands(scene, played):
    dancer = dance(slice(280, 440))
    source, poses = played(dancer), []
    for frame in range(1, 161):
        scene.frame_set(frame)
        poses.append([bone.matrix.copy() for bone in dancer.pose.bones])
    scene.frame_set(22)
    dancer.animation_data_clear()
    bpy.context.view_layer.objects.active = dancer
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.armature_apply()
    bpy.ops.object.mode_set(mode="OBJECT")
    for frame, matrices in enumerate(poses, 1):
        posed = dict(zip(dancer.pose.bones.keys(), matrices, strict=True))
        for bone in dancer.pose.bones:
            above = (
                {
                    "parent_matrix": posed[bone.parent.name],
                    "parent_matrix_local": bone.parent.bone.matrix_local,
                }
                if bone.parent
                else {}
            )
            bone.matrix_basis = bone.bone.convert_local_to_pose(
                posed[bone.name], bone.bone.matrix_local, invert=True, **above
            )
            for channel in ("location", "rotation_quaternion"):
                bone.keyframe_insert(channel, frame=frame)
    rig, names = characters.build(characters.person(6), 6, skin=False)
    give(rig, dancer)
    result = played(rig, names)
    assert result.limb_errors(source).mean() < 5
    assert result.footing(source) < (0.04, 0.02)
    for part in ("pelvis", "head", "foot.L"):
        ups = [rotations.rotate(body.turn(part), rotations.UP)[:, 2] for body in (result, source)]
        assert np.degrees(np.abs(np.diff(np.arccos(np.clip(ups, -1, 1)), axis=0))).mean() < 10


def test_a_keyed_clip_keeps_its_heading_and_stays_where_the_character_stands(scene, played):
    walk, aside = material.walk(40, travel=False), rotations.about(rotations.UP, np.array(1.2))
    turns = {name: rotations.product(aside, turn) for name, turn in walk.turns.items()}
    dancer = stage.dancer(material.Routine(walk.hips, turns))
    dancer.location = 7, 3, 0
    rig, names = characters.build(characters.person(1), 1)
    give(rig, dancer)
    result = played(rig, names)
    across = [at("thigh.L") - at("thigh.R") for at in (result.at, result.rest)]
    assert np.angle((across[0] @ (1, 1j, 0)).mean() / (across[1] @ (1, 1j, 0))) == pytest.approx(
        1.2, abs=0.1
    )
    assert result.at("pelvis")[:, :2].mean(0) == pytest.approx(result.rest("pelvis")[:2], abs=0.1)


def test_a_tilted_object_takes_the_whole_clip_along_and_a_tilted_root_does_not(scene, played):
    walker, plan, heights = stage.walker(40), characters.person(1), []
    plan.bones = {"base": ("", np.zeros(3), np.array([0, 0.3, 0]), 0)} | {
        n: (b[0] or "base", *b[1:]) for n, b in plan.bones.items()
    }
    for tilted in ("nothing", "object", "root"):
        rig, names = characters.build(plan, 1)
        tilt = Matrix.Rotation(0.5 * (tilted == "object"), 4, "X")
        rig.matrix_world = tilt @ rig.matrix_world
        rig.pose.bones[names["base"]].rotation_quaternion.x = 0.15 * (tilted == "root")
        bpy.context.view_layer.update()
        give(rig, walker)
        heights.append(played(rig, names).at("foot.L") @ np.array(tilt)[:3, 2])
    assert np.ptp(heights, axis=0).max() < 1e-3


def test_a_leg_in_ik_with_no_pole_bends_as_it_does_in_fk(scene, played):
    walker, plan, knees = stage.walker(40), characters.person(1), []
    for is_ik in (False, True):
        plan.chain("", ["goal"], [plan.bones["foot.L"][1], plan.bones["foot.L"][2]], 0)
        rig, names = characters.build(plan, 1)
        rig.data.bones[names["goal"]].use_deform = False
        if is_ik:
            shin = rig.pose.bones[names["shin.L"]]
            ik = shin.constraints.new("IK")
            ik.target, ik.subtarget, ik.chain_count = (
                rig,
                names["goal"],
                2 + (plan.bones["shin.L"][0] == "twist thigh.L"),
            )
        give(rig, walker)
        knees.append(played(rig, names).at("shin.L"))
    assert rig.pose.bones[names["goal"]].location.length > 0
    assert np.abs(knees[0] - knees[1]).max() < 0.01


def test_a_body_that_sits_on_a_thick_seat_puts_a_thin_one_on_the_floor(scene, played):
    still = np.zeros((30, 3))
    feet, hands = np.tile((0.16, -0.6, 0.08), (30, 2, 1)), np.tile((0.2, -0.2, -0.2), (30, 2, 1))
    dancer = stage.dancer(
        material.dance.posed(
            still + np.linspace(0.13, 0.12, 30)[:, None] * (0, 0, 1), still, hands, feet
        )
    )
    fat, thin = characters.person(4), characters.person(4)
    _, head, tail, _ = fat.bones["pelvis"]
    fat.bones["seat"] = ("pelvis", head - 0.35 * characters.Z, tail, 0.2)
    heights, giver = [], dancer
    for plan in (fat, thin):
        rig, names = characters.build(plan, 4)
        give(rig, giver)
        heights.append(played(rig, names).at("pelvis")[:, 2].mean())
        giver = rig
    assert heights[0] > 0.3 > 0.15 > heights[1]
