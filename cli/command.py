"""`mamm align`: the options become the panel's settings, and the usual job runs."""

import json
from argparse import Namespace
from functools import partial

import bpy
from bpy.types import Object, Scene

from ..blender import current_context, fps_of, names, object_of, setup_of
from ..blender.controls.sound import add_strip
from ..blender.files import outputs
from ..blender.properties import Moment, Setup, Take, lists
from ..core.errors import MammError
from ..core.formats.beats import read_beats
from ..job import asking
from ..job.background import service
from ..job.inputs.energy import set_energy
from ..job.inputs.pins import add_hit, add_pin
from ..job.run import Job
from ..job.tools.blocking import block
from ..job.tools.exporting import Export
from ..job.tools.library import clip_files
from ..job.tools.places import add_place, first_frame
from . import cast, labels, reading
from .reading import Say

SAME_IN_PANEL = ("loop", "mirror", "method", "root", "seed", "device", "from_feet")
FOR_A_SONG = (
    *("beats", "tempo", "tempo_scale", "metre", "downbeat"),
    *("dance_tempo", "dance_ratio", "dance_shift"),
)
MOVE_FIELDS = ("mirrored", "frame_start", "frame_end", "source_start", "source_end")


def align(options: Namespace, show: Say) -> tuple[str, str]:
    """Do what the options ask, and `show` how far that is. Gives a summary, and any warning."""
    reports = [path.absolute() for path in (options.report, options.save_solution) if path]
    inputs = [p for p in (options.motion, options.audio, options.beats, options.solution) if p]
    inputs += clip_files(options.clips)
    outs = outputs.take_paths(options.output, options.takes or 1)
    outputs.check(outs + reports, options.source, inputs)
    if not options.solution:
        worker = service.worker()  # It loads and compiles while Blender reads the files.
        if options.audio:
            worker.expect_sound()
    notices: list[str] = []
    scene, rig = set_up(options, show, notices.append)
    # Only now are the file's take count, and the files that it reads, known.
    outs = outputs.take_paths(options.output, setup_of(rig).take_count)
    inputs += reading.files_in_use(rig)
    outputs.check(outs + reports, options.source, inputs)
    request = asking.align(scene, rig)
    if lost := request.lost_keys():
        notices.append(lost.warning)
    solved = cast.read_solution(request, options.solution) if options.solution else None
    solution, takes = Job(request, solved).finish(options.part)
    frames = takes[0].frames
    scene.frame_start, scene.frame_end = frames[0], frames[-1]
    ended = [vars(end) for end in solution.convergence[:: request.problem.lines]] or [{}]
    made = [_described(take) | end for take, end in zip(takes, ended, strict=True)]
    grid = solution.grid.between(0, len(frames) / fps_of(scene))
    report = {
        "device": solution.device,
        "solve_seconds": solution.seconds,
        "beats": list(zip(grid.beats.round(4).tolist(), grid.numbers.tolist(), strict=True)),
        **made[0],
        "takes": made,
    }
    writers = Export(not options.armature_only, not options.no_root_motion, options.part).each(
        scene, takes, options.output
    )
    outs = list(writers)
    outputs.check(outs + reports, options.source, inputs)  # A cast has a BVH each.
    if options.report:
        text = json.dumps(report)
        writers[reports[0]] = lambda scratch: scratch.write_text(text, encoding="utf-8")
    if options.save_solution:
        writers[reports[-1]] = partial(cast.save_solution, request, solution)
    outputs.write_all(writers)
    where = f"on the {solution.device.upper()} in {solution.seconds:.2f} s"
    return (
        f"Wrote {', '.join(map(str, outs))}: {len(frames)} frames, solved {where}.",
        " ".join([*notices, solution.notice]).strip(),
    )


def set_up(
    options: Namespace, show: Say = lambda status: None, warn: Say = lambda notice: None
) -> tuple[Scene, Object]:
    """Open the source, and set its rig up as the options say. Gives the scene and the rig."""
    reading.open_source(options.source)
    scene = current_context().scene
    rig = reading.rig_in(options, scene)
    if not options.action:
        reading.pass_over_pose(options, scene, rig, warn)
    _choose_clips(options, scene, rig, show, warn)
    _choose_control(options, scene, rig, warn)
    _correct_song(options, setup_of(rig))
    _apply(options, scene, rig)
    bpy.context.view_layer.update()
    if options.block is not None:
        setup_of(rig).use_range = bool(options.frames)
        block(scene, rig, options.block)
    _direct(options, scene, rig)
    _add_layers(options, scene, setup_of(rig))
    cast.choose(options, scene, setup_of(rig))
    return scene, rig


def _described(take: Take) -> dict[str, object]:
    performers = [{"rig": object_of(own).name} | _played(own) for own in take.cast()]
    return _played(take) | {"source_frames": take.source_frames(), "performers": performers}


def _played(take: Take) -> dict[str, object]:
    moves = [
        {"action": move.action.name} | {field: getattr(move, field) for field in MOVE_FIELDS}
        for move in take.moves
    ]
    return {"action": take.action.name, "moves": moves, "notice": take.notice}


def _choose_clips(options: Namespace, scene: Scene, rig: Object, show: Say, warn: Say) -> None:
    if options.action:
        lists.resize(setup_of(rig).clips, 0)
        for name in options.action:
            setup_of(rig).add_clip(names.action(name))
    if options.clips:
        reading.add_clips(options, scene, rig, show, warn)


def _choose_control(options: Namespace, scene: Scene, rig: Object, warn: Say) -> None:
    setup = setup_of(rig)
    if options.audio:
        setup.control, setup.sound.speech = "SOUND", options.speech
        setup.sound.strip = add_strip(scene, options.audio.absolute()).name
        setup.sound.forget_song()
        setup.sound.use_labels = bool(options.labels)
    elif options.sketch is not None:
        setup.control = "SKETCH"
        setup.sketch.object = names.named(options.sketch, scene.objects, "object")
    elif options.wave is not None:
        setup.control, setup.wave.shape = "WAVE", "OBJECT"
        setup.wave.object = names.named(options.wave, scene.objects, "object")
    elif options.labels:
        setup.control = "LABELS"
    elif options.motion:
        setup.control, setup.motion.rig = "MOTION", reading.add_motion(options.motion, scene)
    else:
        return
    if options.labels:
        labels.lay_out(options.labels, setup.labels, scene.frame_start, warn)
    if not options.sketch:  # A length that was set for another control is not meant for this one.
        setup.use_range = False


def _correct_song(options: Namespace, setup: Setup) -> None:
    given = {name: value for name in FOR_A_SONG if (value := getattr(options, name)) is not None}
    if given and (setup.control != "SOUND" or setup.sound.speech):
        flag = next(iter(given)).replace("_", "-")
        raise MammError(f"--{flag} needs music. Give --audio, without --speech.")
    if path := given.pop("beats", None):
        read_beats(path)  # A bad file is refused before the source is captured.
        setup.sound.forget_song()
        setup.sound.beats_file = str(path.absolute())
    setup.sound.use_downbeat |= "downbeat" in given
    for name, value in given.items():
        setattr(setup.sound, name, value.upper() if isinstance(value, str) else value)


def _apply(options: Namespace, scene: Scene, rig: Object) -> None:
    setup = setup_of(rig)
    if options.frames:
        setup.use_range, setup.frame_start, setup.length = True, scene.frame_start, options.frames
    for frame, source_frame in options.pin or ():
        add_pin(scene, rig, frame, Moment(None, source_frame)).name = f"{frame}:{source_frame}"
    for frame in options.hit or ():
        add_hit(scene, rig, frame)
    if options.energy is not None:
        set_energy(scene, options.energy)
    given = {name: getattr(options, name) for name in SAME_IN_PANEL} | {"take_count": options.takes}
    for name, value in given.items():
        if isinstance(value, str):
            setattr(setup, name, value.upper().replace("-", "_"))
        elif value is not None:
            setattr(setup, name, value)


def _direct(options: Namespace, scene: Scene, rig: Object) -> None:
    for role in ("route", "target", "ground"):
        if (name := getattr(options, role)) is not None:
            setattr(setup_of(rig), role, names.named(name, scene.objects, "object"))
    if frames := options.target_frames:
        setup = setup_of(rig)
        setup.use_target_range, setup.target_start, setup.target_end = True, frames[0], frames[-1]
    places = dict(options.place or ())
    for frame, name in options.place or ():
        if places[frame] != name:
            raise MammError(f'"{name}" and "{places[frame]}" are both at frame {frame}. Move one.')
        add_place(scene, rig, frame, names.named(name, scene.objects, "object"))
    if options.start_here and (first := first_frame(scene, rig)) not in places:
        add_place(scene, rig, first)


def _add_layers(options: Namespace, scene: Scene, setup: Setup) -> None:
    """Those of one kind take the place of the file's own of that kind."""
    for kind, given in (("CLIP", options.layer), ("LOOK", options.look), ("REACH", options.reach)):
        for index in reversed(range(len(setup.layers)) if given else ()):
            if setup.layers[index].kind == kind:
                lists.check_removable(setup.layers, index)
                setup.layers.remove(index)
        for name, frames in given or ():
            layer = setup.layers.add()
            layer.kind, layer.frames = kind, frames
            if kind == "CLIP":
                layer.action = names.action(name)
            else:
                layer.target = names.named(name, scene.objects, "object")
