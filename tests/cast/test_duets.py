"""Two bodies that were captured together."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

import characters
import material
import stage
from mamm.core.example import dance
from mamm.core.maths import rotations
from playing import bones_over

ops = bpy.ops.mamm
APART = 0.9
FRAMES = range(1, 301)


def holding(seed, frames=400):
    """Sways and steps, with both hands held out to a point that the other body reaches too."""
    time, random = np.arange(frames)[:, None] / 30, np.random.default_rng(0)
    waves = np.sin(time * random.uniform(1, 4, 6) + random.uniform(0, 6, 6))
    sign = 1 - 2 * seed
    hips = np.c_[0.08 * sign * waves[:, 0], 0 * time, 0.86 + 0.04 * waves[:, 1]]
    grip = np.c_[0.05 * waves[:, 2], 0.05 * sign * waves[:, 3] - 0.34, 0.15 * waves[:, 4] - 0.15]
    feet = np.tile((0.14, 0, dance.ANKLE), (frames, 2, 1))
    feet[..., 2] += 0.1 * np.sin(2 * np.pi * time + (0, np.pi)).clip(0) ** 2
    return dance.posed(hips, 0 * hips, np.stack([grip, grip], 1), feet)


@pytest.fixture
def pair(scene):
    partner, lead = stage.dancer(holding(1)), stage.dancer(holding(0))
    partner.name, lead.name = "Partner", "Lead"
    partner.matrix_world = Matrix.Translation((0, -APART, 0)) @ Matrix.Rotation(np.pi, 4, "Z")
    partner.select_set(True)
    bpy.context.view_layer.update()
    ops.make_cast(duet=True)
    return lead, partner


def grip(rigs, frames=FRAMES, names=("hand.L", "hand.R")):
    """How far the first one's left hand is from the other's right, in each frame."""
    deforming = ([b.name for b in rig.pose.bones if b.bone.use_deform] for rig in rigs)
    ours, theirs = (
        bones_over(rig, frames)[:, bones.index(name), 1]
        for rig, bones, name in zip(rigs, deforming, names, strict=True)
    )
    return rotations.length(ours - theirs)


def test_a_pair_holds_on_through_cuts_edits_pins_and_places(scene, pair):
    lead, partner = pair
    widest = grip(pair).max()
    assert widest < 0.1 * stage.HEIGHT
    ops.add_pin(frame=200, source_frame=50)
    ops.add_place(frame=1, handle=stage.empty("Spot", (3, 2, 0)).name)
    take = stage.align(lead, length=300)
    assert len(take.moves) > 1
    for edit in (lambda: None, lambda: ops.put_move(frame=40, action="Dance", source_frame=333)):
        bpy.context.view_layer.objects.active = partner
        edit()
        assert partner.mamm.active_take.source_frames() == take.source_frames()
        assert grip(pair).max() < widest + 0.01
    assert (take.source_at(40), take.source_at(200)[1]) == (("Dance.001", 333), 50)
    assert abs(sum(stage.centre(rig, [1])[0] for rig in pair) / 2 - (3 + 2j)) < 0.15


def test_a_pair_holds_on_characters_of_other_builds(scene, pair):
    widest, rigs, hands = grip(pair).max(), [], []
    for actor, seed, side in zip(pair, (2, 5), "LR", strict=True):
        rig, names = characters.build(characters.person(seed), seed)
        bpy.context.view_layer.objects.active = rig
        rig.scale *= (1.5, 1.85)[len(rigs)] / np.ptp(bones_over(rig, [1])[..., 2])
        bpy.context.view_layer.update()
        ops.import_rig(armature=actor.name)
        rigs, hands = [*rigs, rig], [*hands, names[f"hand.{side}"]]
    assert grip(rigs, names=hands).mean() > 2 * widest
    rigs[0].mamm.add_clip(stage.extra_clip(pair[0], material.improvisation(90), "Idle"))
    for rig in scene.objects:
        rig.select_set(rig in rigs)
    scene.view_layers[0].objects.active = rigs[0]
    ops.make_cast(duet=True)
    assert len(rigs[0].mamm.clips) == 1
    stage.align(rigs[0], length=300)
    assert np.quantile(grip(rigs, names=hands), 0.95) < widest + 0.03 * stage.HEIGHT


def test_what_a_duet_cannot_do_is_refused(pair):
    lead, partner = pair
    stage.align(lead, length=90)
    with stage.refused("only what both partners have"):
        ops.mirror_move(frame=1)
    short = material.improvisation(100)
    lead.mamm.add_clip(lead.mamm.own_action())
    lead.mamm.clips[0].partner_action = stage.extra_clip(partner, short, "Short")
    with stage.refused('differ in length.*"Short" from 1 to 100'):
        ops.align()
