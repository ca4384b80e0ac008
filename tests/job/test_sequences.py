"""Seeded runs of whatever a user might do next. `tools/dev.py test-long` plays many more.

MAMM_SEQUENCES is the range of seeds, as in 0:200. A failure prints the steps that led to it.
"""

import os
import random
from contextlib import contextmanager, suppress

import bpy
import numpy as np
import pytest

import material
import stage
from mamm.blender.animation import actions, curves
from mamm.core.errors import MammError
from mamm.job import live, reading, takes
from mamm.job.earlier import Earlier
from mamm.job.session import session
from mamm.job.tools import audition
from mamm.job.tools.editing import Editor
from mamm.job.tools.example import add_stroke
from mamm.job.update import changes
from playing import joints

SEEDS = range(*map(int, os.environ.get("MAMM_SEQUENCES", "0:3").split(":")))
STEPS = 40
NAMES = "Dance", "Take", 'a "b"\\c', "踊り", "x" * 63
UPDATES = "align", "redo_range", "bake_again", "resize_take"
KEYED = [('pose.bones["head"].rotation_quaternion', 1), ('pose.bones["hips"].location', 1)]
KEYED += [('pose.bones["chest"].scale', 0)]
ops, weights = bpy.ops.mamm, {}


def sometimes(weight):
    """Mark a method as one of the user's actions, and say how often it is taken."""

    def mark(method):
        weights[method.__name__] = weight
        return method

    return mark


class User:
    """Holds no Blender data, since an undo or a reopening may come at any step."""

    def __init__(self, seed, folder):
        self.dice, self.folder = random.Random(seed), folder
        other = stage.walker(90, period=26, stride=1.1)
        other.animation_data.action.use_fake_user = True
        bpy.data.objects.remove(other)
        rig = stage.dancer(material.improvisation(150)) if seed % 3 == 2 else stage.walker()
        rig.mamm.use_range, rig.mamm.length, rig.mamm.rounds = True, 260, 3
        self.own = {}
        for number, action in enumerate(bpy.data.actions):
            action["own"], self.own[number] = number, [stage.keys_of(action)]
        self.has_keyed, self.depth, self.undone, self.remade = False, 0, 0, None
        self.marks = {}
        """By the value of each key that was made by hand, its channel and its frame."""
        bpy.ops.ed.undo_push()

    @property
    def rig(self):
        return max(self.rigs, key=lambda rig: rig.get("turn", 0))

    @property
    def rigs(self):
        return [o for o in bpy.context.scene.objects if o.type == "ARMATURE"]

    def marks_in(self, action):
        """The keys made by hand that an action has."""
        found = {(c.data_path, c.array_index): c for c in stage.all_curves(action)}
        return {
            value
            for value, (address, frame) in self.marks.items()
            if address in found and [frame, value] in curves.key_values(found[address]).tolist()
        }

    def all_marks(self):
        return set().union(*map(self.marks_in, bpy.data.actions))

    @property
    def take(self):
        return self.rig.mamm.active_take

    def frame(self):
        frames = self.take.frames if self.take else range(1, 200)
        return self.dice.choice([frames[0], frames[-1], *self.dice.choices(frames, k=8)])

    def cut(self):
        moves = self.take.moves if self.take else ()
        return self.dice.choice(moves).frame_start if moves else 1

    def own_action(self):
        return self.dice.choice([action for action in bpy.data.actions if "own" in action])

    def press(self, name, **arguments):
        """Run an operator. A refusal is one line, and leaves everything as it was."""
        print("   ", name, arguments)
        operator, take, self.remade = getattr(ops, name), self.take, None
        is_update = take and (name in UPDATES or name.endswith(("_move", "_cut", "_transition")))
        frames = self.dice.choices(take.frames, k=30) if is_update else []
        poses, marks = (
            frames and joints(self.rig, frames),
            self.marks_in(take.action) if take else set(),
        )
        before, all_marks = stage.everything(), self.all_marks()
        try:
            if operator.poll():
                operator(**arguments)
        except RuntimeError as error:
            said = str(error).strip()
            print("   ", said)
            assert "\n" not in said, said
            assert stage.everything() == before
            return
        if not (arguments.get("replace_keys") or name == "delete_take"):
            assert all_marks <= self.all_marks()
        if name == "align" and self.remade:  # Or Live would never come to rest.
            request = reading.from_panel(bpy.context.scene, self.rig)
            assert not changes(request, Earlier(self.take, request.plan.source)).any()
        if is_update and self.remade:
            if not (arguments.get("replace_keys") or (name == "align" and self.remade.is_whole)):
                assert marks <= self.marks_in(self.take.action)
            self.check_the_rest(dict(zip(frames, poses, strict=True)))

    def check_the_rest(self, poses):
        """Frames that the last update did not make again are where they were."""
        request = self.remade
        remake = request.base.update.remake if request.base else [1] * len(request.frames)
        kept = [
            f for f, level in zip(request.frames, remake, strict=True) if f in poses and not level
        ]
        if kept:
            gaps = np.abs(joints(self.rig, kept) - [poses[frame] for frame in kept]).max((1, 2))
            assert gaps.max() < 1e-3, dict(zip(kept, gaps.round(4), strict=True))

    def find_moves(self):
        """Mostly, a user whose buttons are grey does what their tooltip says."""
        setup = self.rig.mamm
        if not (self.take and self.take.moves) and self.dice.random() < 0.9:
            setup.method = "SHARP"
            if usable := [n for n, take in enumerate(setup.takes) if take.action and take.moves]:
                setup.take_index = usable[-1]
            else:
                self.press("align")

    @contextmanager
    def others_unchanged(self):
        def keys():
            every = (take for rig in self.rigs for take in rig.mamm.takes)
            return [stage.keys_of(take.action) for take in every if take.action and take != mine]

        mine = self.take
        before = keys()
        yield
        assert keys() == before

    @sometimes(2)
    def align(self):
        self.press("align")

    @sometimes(6)
    def change_a_setting(self):
        setup, pick = self.rig.mamm, self.dice.choice
        choices = {
            "loop": (True, False),
            "thin": (True, False),
            "mirror": (True, False),
            "plant_feet": (True, False),
            "root": ("FREE", "IN_PLACE", "STAY"),
            "control": ("NONE", "WAVE"),
            "method": ("SHARP", "SHARP", "BLEND"),
            "length": (2, 30, 120, 300, 300),
            "frame_start": (-20, 1, 50),
            "take_count": (1, 2),
        }
        for name in self.dice.sample(sorted(choices), 2):
            setattr(setup, name, pick(choices[name]))
            print("   ", name, getattr(setup, name))
        if pick((True, False)):
            self.press("align")

    @sometimes(1)
    def change_the_frame_rate(self):
        bpy.context.scene.render.fps = self.dice.choice((24, 30, 60))

    @sometimes(1)
    def list_a_clip(self):
        self.rig.mamm.add_clip(self.own_action())

    @sometimes(1)
    def draw_a_route_or_drop_it(self):
        turn, setup = np.linspace(0, 2 * np.pi, 40), self.rig.mamm
        circle = np.c_[np.cos(turn), np.sin(turn), 0 * turn]
        setup.route = None if setup.route else add_stroke(bpy.context.scene, circle)

    @sometimes(4)
    def redo_a_range(self):
        self.find_moves()
        start, end = sorted((self.frame(), self.frame()))
        end += self.dice.choice((0, 0, 0, 40))
        self.press("redo_range", start=start, end=end, replace_keys=self.dice.random() < 0.3)

    @sometimes(2)
    def resize(self):
        self.find_moves()
        with self.others_unchanged():
            end = self.dice.choice(("start", "end", "end"))
            self.press("resize_take", **{end: self.frame() + self.dice.randint(-60, 60)})

    @sometimes(2)
    def move_the_rig(self):
        self.rig.location.xy = self.dice.uniform(-3, 3), self.dice.uniform(-3, 3)
        self.rig.rotation_euler.z = self.dice.uniform(-3, 3)

    @sometimes(2)
    def add_a_place_or_move_its_handle(self):
        handles = [o for o in bpy.context.scene.objects if o.type == "EMPTY"]
        if handles:
            self.dice.choice(handles).location.x += self.dice.uniform(-0.5, 0.5)
        else:
            bpy.context.scene.frame_set(self.frame())
            self.press("add_place")
            self.press("align")

    @sometimes(2)
    def change_the_source(self):
        """Polish a clip, slide it in time, or leave a stretch of it out."""
        action, how, setup = self.own_action(), self.dice.randrange(3), self.rig.mamm
        for curve in stage.all_curves(action) if how < 2 else ():
            keys = curves.key_values(curve)
            keys += (7, 0) if how else (0, 0.05 * ("hand.L" in curve.data_path))
            curves.move_keys(curve, keys, slice(None))
        self.own[action["own"]].append(stage.keys_of(action))
        if how == 2 and setup.source_actions():
            if not setup.clips:
                setup.add_clip(setup.own_action())
            first = self.dice.randint(20, 80)
            setup.clips[0].left_out = self.dice.choice(("", f"{first}-{first + 5}"))
            self.press("align")

    @sometimes(2)
    def change_the_ground(self):
        if not self.rig.mamm.ground:
            bpy.ops.mesh.primitive_plane_add(size=200)
            self.rig.mamm.ground = bpy.context.object
        self.rig.mamm.ground.rotation_euler.x = self.dice.uniform(-0.1, 0.1)

    @sometimes(1)
    def link_a_duplicate_or_change_to_the_other(self):
        rig, rigs = self.rig, self.rigs
        if len(rigs) == 1:
            for other in bpy.context.scene.objects:
                other.select_set(other == rig)
            bpy.ops.object.duplicate(linked=True)
        next(other for other in self.rigs if other != rig)["turn"] = rig.get("turn", 0) + 1

    @sometimes(20)
    def edit(self):
        self.find_moves()
        frame, cut, number = self.frame(), self.cut(), self.dice.randint
        name, arguments = self.dice.choice(
            [
                ("move_cut", {"frame": cut, "to": cut + number(-25, 25)}),
                ("set_transition", {"frame": cut, "length": number(0, 60)}),
                ("slip_move", {"by": number(-30, 30)}),
                ("swap_move", {"source_frame": number(1, 60), "action": self.own_action().name}),
                *((f"{name}_move", {}) for name in ("split", "repeat", "mirror", "delete")),
            ]
        )
        with self.others_unchanged():
            self.press(name, **{"frame": frame, "replace_keys": bool(number(0, 1))} | arguments)

    @sometimes(1)
    def preview_a_swap(self):
        self.find_moves()
        frame, offers = self.frame(), bpy.context.window_manager.mamm.swaps
        offers.clear()
        self.press("find_swaps", frame=frame)
        before = stage.everything()
        try:
            for offer in offers[:1]:
                editor = Editor(bpy.context.scene, self.take)
                action = bpy.data.actions[offer.name]
                moves = editor.swapped(frame, action, offer.source_frame, offer.mirrored)
                audition.begin(self.take, editor, moves)
        except MammError as error:
            print("   ", error)
        audition.end()
        assert stage.everything() == before

    @sometimes(1)
    def lock(self):
        self.press("lock_move", frame=self.frame(), locked=self.dice.random() < 0.7)

    @sometimes(2)
    def pin(self):
        bpy.context.scene.frame_set(self.frame())
        self.press("add_pin", **self.dice.choice([{}, {"hand_made": True}, {"source_frame": 20}]))
        self.press("align")

    @sometimes(2)
    def unpin(self):
        self.press("remove_pin", index=0)

    @sometimes(4)
    def key_by_hand(self):
        """On a baked channel, on one that places the body, or on one that is not baked."""
        if self.take:
            self.has_keyed, frame = True, self.frame()
            path, index = self.dice.choice(KEYED)
            self.rig.keyframe_insert(path, index=index, frame=frame)
            curve = stage.curve(self.rig, path, index)
            key = next(key for key in curve.keyframe_points if key.co.x == frame)
            key.co_ui.y = curve.evaluate(frame) + self.dice.uniform(0.01, 0.05)
            self.marks[key.co.y] = (path, index), frame

    @sometimes(5)
    def press_a_button_of_the_takes(self):
        names = "bake_again", "delete_take", "recall_settings", "push_take", "take_to_strips"
        self.press(self.dice.choices((*names, "show_source"), (5, 2, 2, 1, 1, 1))[0])

    @sometimes(3)
    def choose_a_take(self):
        self.rig.mamm.take_index = self.dice.randrange(max(len(self.rig.mamm.takes), 1))

    @sometimes(1)
    def go_live(self):
        bpy.context.window_manager.mamm.live, marks = True, set()
        for self.rig.mamm.continuity in (0.2, 0.6):
            stage.settle()
            assert session.live.message != live.UNFORESEEN
            assert marks <= self.all_marks()
            self.key_by_hand()
            marks = self.all_marks()
        live.stop()

    @sometimes(2)
    def rename(self):
        block = self.dice.choice([self.rig, self.rig.data, *bpy.data.actions])
        print("   ", block.name)
        block.name = self.dice.choice(NAMES)

    @sometimes(1)
    def delete_an_action(self):
        """Any but the last of the user's own."""
        action = self.dice.choice(bpy.data.actions)
        if "own" not in action or sum("own" in other for other in bpy.data.actions) > 1:
            print("   ", action.name)
            bpy.data.actions.remove(action)

    @sometimes(3)
    def undo(self):
        for _ in range(min(self.dice.randint(1, 3), self.depth)):
            bpy.ops.ed.undo()
            self.depth, self.undone = self.depth - 1, self.undone + 1

    @sometimes(1)
    def redo(self):
        if self.undone:
            bpy.ops.ed.redo()
            self.depth, self.undone = self.depth + 1, self.undone - 1

    @sometimes(2)
    def save_and_reopen(self):
        def stored():
            own = self.rig.mamm.takes
            return [(t.action and stage.keys_of(t.action), t.record, t.performance) for t in own]

        before = stored()
        stage.reopen(self.folder / "saved.blend")
        assert stored() == before
        self.depth = -1

    def step(self, name):
        print(name)
        had = {action.get("own") for action in bpy.data.actions} - {None}
        bpy.context.view_layer.objects.active = self.rig
        getattr(self, name)()
        bpy.context.view_layer.update()
        if name not in {"undo", "redo"}:
            bpy.ops.ed.undo_push()
            self.depth, self.undone = min(self.depth + 1, 20), 0
        own = {a["own"]: stage.keys_of(a) for a in bpy.data.actions if "own" in a}
        assert all(own[n] in self.own[n] for n in own)
        assert had <= own.keys() or name in {"delete_an_action", "redo"}

    def check_takes(self):
        """Each plays when it is chosen, and is what its moves and its record say."""
        rig, setup = self.rig, self.rig.mamm
        playing = rig.animation_data.action, rig.animation_data.action_slot
        for index, take in enumerate(setup.takes):
            if not take.action:
                continue
            setup.take_index, frames = index, take.frames
            assert rig.animation_data.action == take.action
            seen = joints(rig, [frames[0], frames[len(frames) // 3], frames[-1], frames.stop])
            assert np.isfinite(seen).all()
            assert np.ptp(seen, axis=0).max() > 1e-4
            edges = [(move.frame_start, move.frame_end + 1) for move in take.moves]
            assert [f for edge in edges for f in range(*edge)] in ([], list(frames))
            if take.settings.loop and not self.has_keyed:
                climbed = (seen[-1] - seen[0]).mean(0) * (0, 0, bool(take.settings.ground))
                assert stage.pose_gap(seen[0], seen[-1] - climbed) < 1e-3, index
        actions.assign(rig, *playing)

    def check_no_false_alarm(self):
        """No key is taken for the user's own unless the user has made one."""
        if self.take and not self.has_keyed:
            with suppress(MammError):
                assert not stage.hand_keyed(self.take)


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_that_a_user_does_breaks_a_take_or_an_action(
    scene, tmp_path, capfd, monkeypatch, seed
):
    user, deliver = User(seed, tmp_path), takes.deliver

    def watched(request, *arguments):
        user.remade = request
        return deliver(request, *arguments)

    monkeypatch.setattr(takes, "deliver", watched)
    for name in ["align", *user.dice.choices([*weights], [*weights.values()], k=STEPS)]:
        user.step(name)
        user.check_takes()
        user.check_no_false_alarm()
    assert "Traceback" not in "".join(capfd.readouterr())
