"""`mamm retarget`: puts clips on a character, frame for frame, with no solve."""

from argparse import Namespace
from functools import partial
from pathlib import Path

from bpy.types import Action, Object, Scene

from ..blender import current_context, setup_of
from ..blender.animation import actions
from ..blender.files import outputs, writing
from ..job.tools.library import clip_files
from . import reading


def retarget(options: Namespace, show: reading.Say) -> tuple[str, str]:
    """Do what the options ask, and `show` how far that is. Gives a summary, and any warning."""
    inputs, notices = clip_files(options.clips), list[str]()
    outputs.check([options.output], options.source, inputs)
    reading.open_source(options.source)
    scene = current_context().scene
    rig = reading.rig_in(options, scene)
    if own := setup_of(rig).own_action():
        own.use_fake_user = True  # It is about to lose its place on the rig.
    made = reading.add_clips(options, scene, rig, show, notices.append)
    outs = outputs.take_paths(options.output, len(made))
    outputs.check(outs, options.source, inputs + reading.files_in_use(rig))
    writers = zip(outs, made, strict=False)
    outputs.write_all({path: partial(_write, scene, rig, action) for path, action in writers})
    return f"Wrote {', '.join(map(str, outs))}. Clips: {len(made)}.", " ".join(notices)


def _write(scene: Scene, rig: Object, action: Action, path: Path) -> None:
    actions.assign(rig, action, action.slots[0])
    scene.frame_start, scene.frame_end = map(round, action.frame_range[:])
    writing.write(path, scene, [rig], range(scene.frame_start, scene.frame_end + 1), action.name)
