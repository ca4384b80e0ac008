import json
import os
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest

import material
import stage
from mamm import cli
from mamm.blender.files import outputs, writing
from mamm.cli import arguments, command, reading
from mamm.core.errors import MammError
from playing import bones_over, empty_scene, joints


@pytest.fixture
def folder(scene, tmp_path, monkeypatch):
    """Holds in.blend, with a dancer, a sketch and a wave, and song.wav and walk.blend."""
    monkeypatch.chdir(tmp_path)
    stage.walker(100)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "walk.blend"))
    scene = empty_scene()
    rig = stage.dancer(material.improvisation(200))
    stage.sketch(rig)
    rig.mamm.control = "NONE"
    wave = bpy.data.objects.new("Wave", None)
    scene.collection.objects.link(wave)
    stage.key(wave, "location", np.sin(np.arange(80) / 6)[:, None] * (0, 0, 1))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "in.blend"))
    stage.wav(tmp_path)
    return tmp_path


def mamm(*words):
    return cli.main(["align", *map(str, words)])


def opened(path):
    reading.open_source(Path(path).absolute())
    return next(o for o in bpy.context.scene.objects if o.type == "ARMATURE")


@pytest.mark.parametrize(
    ("flags", "control", "frames"),
    [
        ([], "NONE", 250),
        (["--audio", "song.wav", "--frames", 90], "SOUND", 90),
        (["--audio", "song.wav", "--speech"], "SOUND", 667),
        (["--sketch", "Sketch", "--frames", 70, "--method", "blend"], "SKETCH", 70),
        (["--wave", "Wave", "--root", "in-place"], "WAVE", 80),
        (["--labels", "A:30 B:40 A:30", "--device", "cpu"], "LABELS", 100),
        (["--motion", "walk.blend", "--loop", "--mirror"], "MOTION", 100),
    ],
)
def test_each_control(folder, flags, control, frames):
    assert mamm("in.blend", "-o", "out.blend", "--pin", "20:150", "--report", "r.json", *flags) == 0
    bpy.ops.wm.open_mainfile(filepath=str(folder / "out.blend"))
    take, report = bpy.context.object.mamm.active_take, json.loads(Path("r.json").read_text())
    assert (take.settings.control, take.action.frame_range[:]) == (control, (1, frames))
    assert (len(report["source_frames"]), report["source_frames"][19]) == (frames, 150)
    moves = [
        (m["action"], m["frame_start"], m["source_end"], m["mirrored"]) for m in report["moves"]
    ]
    assert moves == [("Dance", m.frame_start, m.source_end, m.mirrored) for m in take.moves]
    assert bool(moves) == ("blend" not in flags)
    assert report["device"] == take.device
    assert report["solve_seconds"] > 0


def test_labels_play_an_action_whole_and_hold_a_pose(folder):
    assert mamm("in.blend", "-o", "out.blend", "--labels", "A:30 Dance*2 Dance@77:20") == 0
    frames = opened("out.blend").mamm.active_take.source_frames()
    assert frames[30:] == [*range(1, 201)] * 2 + [77] * 20


@pytest.mark.parametrize(
    "spelled", ["Fly Flap", '"Fly Flap"', "'Fly Flap'", r"Fly\ Flap", "Fly_Flap", "Rig|Fly Flap"]
)
def test_a_label_names_its_action_as_people_type_it(folder, spelled):
    bpy.data.actions["Dance"].name = "Rig|Fly Flap"
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "in.blend"))
    labels = f"{spelled}:40, 'Any move':30 {spelled}@7:5 {spelled}*2 'fly flap':9"
    words, notices = ["align", "in.blend", "-o", "out.blend", "--labels", labels], []
    _, rig = command.set_up(arguments.parse(words), warn=notices.append)
    assert [(r.action and r.action.name, r.mode, r.start) for r in rig.mamm.labels.ranges] == [
        ("Rig|Fly Flap", "FILL", 1),
        (None, "FILL", 41),
        ("Rig|Fly Flap", "HOLD", 71),
        ("Rig|Fly Flap", "WHOLE", 76),
        (None, "FILL", 476),
    ]
    assert notices == ['The label "fly flap" plays any clip. To play "Rig|Fly Flap", spell it so.']


@pytest.mark.parametrize("frames", [[1], [1, 90]], ids=["one frame", "held"])
def test_a_pose_that_comes_first_is_passed_over(scene, tmp_path, capfd, frames):
    rig, out = stage.walker(60), tmp_path / "out.blend"
    walk = rig.animation_data.action
    walk.name, walk.use_fake_user, rig.animation_data.action = "Walk", True, None
    stage.key(rig, 'pose.bones["head"].location', [(0, 0, 0)] * len(frames), frames)
    rig.animation_data.action.name = "A Pose"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "in.blend"))
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "in.gltf"), export_format="GLTF_SEPARATE")
    assert mamm(tmp_path / "in.blend", "-o", out) == 2
    assert 'Choose a clip with --action: "Walk".' in capfd.readouterr().err
    assert mamm(tmp_path / "in.gltf", "--frames", 40, "-o", out) == 0
    assert '"A Pose" is a pose, or too short, so "Walk" is the' in capfd.readouterr().err
    assert {move.action.name for move in opened(out).mamm.active_take.moves} == {"Walk"}


def test_the_report_has_the_beats_that_are_heard_or_told(folder):
    def beats(*flags):
        words = "--audio", "song.wav", "--frames", 120, "--report", "r.json", *flags
        assert mamm("in.blend", "-o", "out.blend", *words) == 0
        return np.array(json.loads(Path("r.json").read_text())["beats"])

    assert beats()[:, 0] == pytest.approx(np.arange(8) * 60 / 108, abs=0.04)
    told = np.c_[0.1 + 0.7 * np.arange(30), 1 + np.arange(30) % 3]
    np.savetxt("told.txt", told)
    assert beats("--beats", "told.txt") == pytest.approx(told[:6])
    typed = beats("--tempo", 60, "--metre", 2, "--downbeat", 1.5)
    assert typed == pytest.approx(np.c_[0.5 + np.arange(4), [2, 1, 2, 1]])


def test_labels_go_with_a_song(folder):
    flags = "--audio", "song.wav", "--labels", "A:30 Dance@77:20", "--frames", 90
    assert mamm("in.blend", "-o", "out.blend", *flags) == 0
    take = opened("out.blend").mamm.active_take
    assert (take.settings.control, len(take.frames)) == ("SOUND", 90)
    assert take.source_frames()[30:50] == [77] * 20


def test_with_no_control_the_panel_decides(folder):
    played = stage.align(bpy.data.objects["Dancer"], control="SKETCH", length=77).source_frames()
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "set.blend"))
    assert mamm("set.blend", "-o", "out.blend") == 0
    assert opened("out.blend").mamm.active_take.source_frames() == played


@pytest.mark.parametrize("suffix", [".bvh", ".fbx", ".glb"])
@pytest.mark.parametrize("placed", [False, True], ids=["plain", "scaled and turned"])
def test_an_export_comes_back_the_same(folder, suffix, placed):
    if placed:
        rig = bpy.data.objects["Dancer"]
        rig.scale, rig.rotation_euler.z, rig.location.x = (2, 2, 2), 1, 3
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / "in.blend"))

    def heads(path):
        rig = opened(path)
        first, last = map(round, rig.animation_data.action.frame_range)
        order = [rig.pose.bones.find(name) for name in material.BONES]
        return bones_over(rig, range(first, last + 1))[:, order, 0]

    for name in ("out.blend", f"out{suffix}"):
        assert mamm("in.blend", "-o", name, "--frames", 60) == 0
    assert np.abs(heads(f"out{suffix}") - heads("out.blend")).max() < 1e-3 * stage.HEIGHT
    assert mamm(f"out{suffix}", "-o", "again.blend", "--frames", 40) == 0


def test_a_bvh_is_read_at_its_own_frame_rate(scene, tmp_path):
    scene.render.fps, scene.frame_end = 120, 400
    stage.export(tmp_path / "fast.bvh", stage.walker(400, period=128))
    assert mamm(tmp_path / "fast.bvh", "-o", tmp_path / "out.blend", "--frames", 1200) == 0
    path = stage.centre(opened(tmp_path / "out.blend"))
    assert abs(path[-1] - path[0]) / len(path) == pytest.approx(0.9 / 32, rel=0.1)


def test_several_takes_are_several_files(folder):
    assert mamm("in.blend", "-o", "crowd.glb", "--takes", 2, "--seed", 7, "--frames", 60) == 0
    first, second = (joints(opened(name)) for name in ("crowd.glb", "crowd_2.glb"))
    assert stage.pose_gap(first, second).mean() > 0.05


def test_embedded_scripts_are_not_run(folder):
    text = bpy.data.texts.new("run.py")
    text.write(f"open({str(folder / 'ran')!r}, 'w')")
    text.use_module = True
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "in.blend"))
    assert mamm("in.blend", "-o", "out.blend") == 0
    assert not (folder / "ran").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("none.blend", "does not exist"),
        ("bad.blend", "cannot be read"),
        ("bad.bvh", "line 2"),
        ("bad.fbx", "cannot be read"),
        ("bad.glb", "cannot be read"),
        ("in.txt", "must end in"),
        ("in.blend --rig Nobody", 'no armature "Nobody"'),
        ("in.blend --action Nothing", 'no action "Nothing"'),
        ("in.blend --sketch Wave", "not a Grease Pencil or curve"),
        ("in.blend --wave Sketch", "has no action"),
        ("in.blend --audio none.ogg", "is missing"),
        ("in.blend --audio bad.bvh", "cannot be read as sound"),
        ("in.blend --audio song.wav --beats bad.bvh", "line 1"),
        ("in.blend --audio song.wav --beats a.txt --report a.txt", "would lose another file"),
        ("in.blend --audio song.wav --tempo nan", "must be a number"),
        ("in.blend --metre 3", "--metre needs music"),
        ("in.blend --wave Wave --labels A:9", "not allowed with"),
        ("in.blend --labels A:0", "whole number"),
        ("in.blend --labels A,B:9", "Give each label its length"),
        ("in.blend --labels A:9,B", "names with lengths"),
        ("in.blend --labels Nothing@3:9", 'no action "Nothing"'),
        ("in.blend --audio " + "n" * 300, "name too long" if os.name == "posix" else "n" * 300),
        ("in.blend --action caf\udce9", 'no action "caf?"'),
        ("in.blend --pin 5", "FRAME:SOURCE_FRAME"),
        ("in.blend --pin 5000:1", "outside the result"),
        ("in.blend --frames 900000", "more than the limit"),
        ("in.blend --sketch Sketch --wave Wave", "not allowed with"),
        ("in.blend --report nowhere/r.json", "cannot be written"),
        ("in.blend --report in.blend", "would lose another file"),
    ],
    ids=lambda text: ascii(text[:40]),
)
def test_a_refusal_is_one_line_and_no_file(folder, capfd, words, message):
    for suffix in ("blend", "bvh", "fbx", "glb"):
        (folder / f"bad.{suffix}").write_text("HIERARCHY\nof nothing")
    before = set(folder.iterdir())
    capfd.readouterr()
    assert mamm(*words.split(), "-o", "out.blend") == 2
    (line,) = capfd.readouterr().err.splitlines()
    assert message in line
    assert set(folder.iterdir()) == before


def test_a_failed_write_leaves_the_old_out(folder, monkeypatch):
    def fill_the_disk(path, *_):
        path.write_text("half")
        raise OSError("No space left")

    monkeypatch.setattr(writing, "write", fill_the_disk)
    Path("out.glb").write_text("old")
    before = set(folder.iterdir())
    assert mamm("in.blend", "-o", "out.glb") == 2
    assert (set(folder.iterdir()), Path("out.glb").read_text()) == (before, "old")


@pytest.mark.parametrize("suffix", [".blend", ".bvh", ".fbx", ".glb"])
def test_a_write_that_the_system_stops_gives_its_reason(walker, tmp_path, monkeypatch, suffix):
    # Python would keep an exporter's bytecode cut short, and fail to load it ever after.
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    # Blender 5 compresses, and then takes a failed write for a whole one.
    resource, out = pytest.importorskip("resource"), tmp_path / f"out{suffix}"
    out.write_text("old")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, usual[1]))
    cause = r"before its end\)\. Check the free" if suffix == ".blend" else r"large\)\. Name a file"
    try:
        with pytest.raises(MammError, match=cause):
            outputs.write_all({out: lambda path: stage.export(path, walker)})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert contents(tmp_path) == {out.name: b"old"}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.fbx", "; FBX 7.4.0 project file\n" * 9, "holds nothing"),
        ("a.fbx", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("a.glb", "", "is empty"),
        ("a.blend", "BLENDER-v405 and no more", "cannot be read .*Copy it"),
        ("a.gltf", {"asset": {"version": "1.0"}}, "glTF version must be 2.0"),
        ("a.gltf", {"extensionsRequired": ["EXT_new"]}, "Extension EXT_new is not available"),
        ("a.gltf", {"nodes": [{"mesh": 3}]}, "cannot be read .*export it again"),
    ],
)
def test_a_file_that_blender_cannot_read_is_explained(addon, tmp_path, name, content, cause):
    if isinstance(content, dict):
        content = json.dumps({"asset": {"version": "2.0"}, "extensionsUsed": ["EXT_new"]} | content)
    (tmp_path / name).write_text(content)
    with pytest.raises(MammError, match=cause) as caught:
        reading.open_source(tmp_path / name)
    assert "Error" not in str(caught.value)


def test_the_installed_command(folder):
    words = [Path(sys.executable).with_name("mamm"), "align", "in.blend", "-o"]
    done = subprocess.run([*words, "out.blend"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert opened("out.blend").mamm.active_take
    assert subprocess.run([*words, "out.txt"], capture_output=True).returncode == 2


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("-o a.bvh --motion a_2.bvh --takes 2", "a_2.bvh"),
        ("-o a.bvh --motion a_2.bvh", "a_2.bvh"),
        ("-o b.bvh --report b_3.bvh", "b_3.bvh"),
        ("-o b.bvh --report here/b.bvh", "b.bvh"),
        ("-o b.bvh --report hard.json", "hard.json"),
        ("-o b.bvh --report song.wav", "song.wav"),
        ("-o walk.blend", "walk.blend"),
        ("-o c.bvh", "c_3.bvh"),
        ("-o b.bvh --report " + "n" * 300, "n" * 300),
    ],
    ids=lambda text: text[:40],
)
def test_every_path_is_checked_before_the_solve(folder, capfd, monkeypatch, words, named):
    scene, rig = bpy.context.scene, bpy.data.objects["Dancer"]
    rig.mamm.take_count = 3
    scene.sequence_editor_create().strips.new_sound("Song", "//song.wav", 1, 1)
    with bpy.data.libraries.load(str(folder / "walk.blend"), link=True) as (offered, taken):
        taken.actions = offered.actions
    rig["linked"] = taken.actions[0]
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "in.blend"))
    stage.export(folder / "a_2.bvh", rig)
    Path("hard.json").hardlink_to("in.blend")
    Path("here").symlink_to(folder)
    Path("c_3.bvh").mkdir()
    monkeypatch.setattr(command, "Job", lambda _: pytest.fail("it began to solve"))
    before = contents(folder)
    capfd.readouterr()
    assert mamm("in.blend", *words.split()) == 2
    assert f'{named}"' in capfd.readouterr().err
    assert contents(folder) == before


def test_a_blend_may_be_saved_over_its_source(folder):
    assert mamm("in.blend", "-o", "in.blend", "--frames", 40) == 0
    assert len(opened("in.blend").mamm.active_take.frames) == 40


def test_a_failed_rename_puts_the_earlier_files_back(tmp_path):
    old, new, failing = (tmp_path / name for name in ("old.txt", "new.txt", "failing.txt"))
    old.write_text("old")
    writers = dict.fromkeys((old, new), lambda path: path.write_text("new"))
    with pytest.raises(MammError, match=r'failing\.txt" cannot be written'):
        outputs.write_all(writers | {failing: lambda path: None})
    assert contents(tmp_path) == {"old.txt": b"old"}
    outputs.write_all(writers)
    assert contents(tmp_path) == {"old.txt": b"new", "new.txt": b"new"}


def test_energy_and_hits_are_given_to_the_scene(folder):
    assert not mamm(
        "in.blend", "--energy", "1:0.6 90:1.5", "--hit", 40, "--hit", 90, "-o", "out.blend"
    )
    opened("out.blend")
    scene = bpy.context.scene
    assert [m.frame for m in scene.timeline_markers if m.mamm.is_hit] == [40, 90]
    assert stage.curve(scene, "mamm.energy").evaluate(90) == pytest.approx(1.5)
    assert not mamm("out.blend", "--energy", 0.7, "-o", "out.blend")
    opened("out.blend")
    bpy.context.scene.frame_set(90)
    assert bpy.context.scene.mamm.energy == pytest.approx(0.7)
    assert mamm("in.blend", "--energy", "1:9", "-o", "bad.blend") == 2


def test_music_in_which_no_beat_is_heard_is_said_to_have_none(folder, capfd):
    stage.wav(folder, 0.5 * np.sin(np.arange(5 * 22_050) / 20), "drone.wav")
    assert not mamm("in.blend", "--audio", "drone.wav", "-o", "out.bvh")
    assert "No beat was heard" in capfd.readouterr().err
    assert not mamm("in.blend", "--audio", "drone.wav", "--tempo", 90, "-o", "out.bvh")
    assert "No beat" not in capfd.readouterr().err
