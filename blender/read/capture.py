"""Actions to a Source.

The body is learned from the leading clips. Every clip is then measured by itself, and kept, so one
more clip costs only that clip.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TypeVar

import numpy as np
from bpy.types import Object

from ...core import limits
from ...core.body import body, feet
from ...core.body.anatomy import Anatomy
from ...core.body.carriers import Carriers, find_carriers
from ...core.body.flesh import Flesh
from ...core.body.limbs import Limb, Survey
from ...core.body.map import backbone
from ...core.body.soles import with_soles
from ...core.body.source import Source
from ...core.errors import MammError
from ...core.maths import Array, evenly, heading, rotations
from ...core.memo import Memo, Shelf, digest
from ...core.model import RATE, Motion, memory
from ...core.rig import Clip, Frames, Mirror, Pose, Recording, Resting, Table, continuity
from ..animation import by_path, layout_of, mechanisms_of
from ..stubs import Owners
from . import fingerprint, influences, recorder
from .carriage import with_carriage
from .entries import Entry, Options
from .evaluator import Evaluator
from .recorder import pieces, record
from .skin import skin_of

SURVEY_FRAMES, FEWEST_FRAMES = 96, 8
"""Frames that are sampled to find carriers and limbs: from the leading clips, and from any clip."""
LEADING_CLIPS = 4
"""Enough for a body's usual pose and height. A later clip leads too if it keys another bone."""
OPENING_SECONDS = 3.0
"""Enough of an action's start to see past a T-pose, and which way it sets off."""

T = TypeVar("T")


@dataclass(frozen=True)
class Captures:
    """The last source, and the parts that it was made of."""

    source: Memo[Source] = field(default_factory=Memo)
    parts: Shelf = field(default_factory=Shelf)


@dataclass(frozen=True)
class _Piece:
    """An unbroken stretch of a clip, before its feet are known."""

    clip: Clip
    root: Array
    travels: bool
    bearing: feet.Bearing


class _Reader:
    """One clip, or its mirror image. It is played only if something that is not kept needs it."""

    def __init__(
        self, entry: Entry, key: object, play: Callable[[], Recording], leads: bool, shelf: Shelf
    ) -> None:
        self.entry, self.key, self.leads, self._play, self._shelf = entry, key, leads, play, shelf

    @cached_property
    def whole(self) -> Recording:
        """It, as it plays. Only a leader's is kept, since its matrices are large."""
        return self.kept("whole", (), self._play) if self.leads else self._play()

    def kept(self, name: str, inputs: object, make: Callable[[], T]) -> T:
        """Something that is worked out from this clip and some other inputs."""
        return self._shelf.get((self.key, name, inputs), make)


def capture(owners: Owners, entries: list[Entry], options: Options, kept: Captures) -> Source:
    """Capture a rig (the first owner), or recall it if nothing that it came from has changed."""
    frames = sum(entry.frames[1] - entry.frames[0] + 1 for entry in entries) * (1 + options.mirror)
    advice = "Shorten the source's range."
    limits.check(frames * max(1, 24 / options.fps), limits.SOURCE_FRAMES, "source frames", advice)
    size = frames * len(owners[0].data.bones)
    limits.check(size, limits.BONE_FRAMES, "bones times frames", advice)
    memory.check(memory.CAPTURED * size, advice)
    layout = layout_of(owners, [entry.curves for entry in entries], options.resting)
    layout = with_carriage(owners[0], layout, entries[0], options.resting)
    rig = fingerprint.of_rig(owners[0], layout, options)
    keys = [(rig, fingerprint.of_clip(entry)) for entry in entries]

    def make() -> Source:
        with Evaluator(owners[0], layout, options.resting) as evaluator:
            source = _Capture(evaluator, entries, keys, options, kept.parts).source()
        kept.parts.sweep()
        return source

    return kept.source.get((keys, replace(options, resting={}), layout.keyed, layout.groups), make)


class _Capture:
    """One capture."""

    def __init__(
        self,
        evaluator: Evaluator,
        entries: list[Entry],
        keys: list[tuple[str, str]],
        options: Options,
        shelf: Shelf,
    ) -> None:
        self._evaluator, self._entries, self._options = evaluator, entries, options
        layout, self._readers, self._leaders = evaluator.layout, list[_Reader](), list[_Reader]()
        keyed: set[str] = set()
        for entry, key in zip(entries, keys, strict=True):
            play = partial(record, evaluator, entry, entry.whole_frames)
            paths = {path for _, path, _ in entry.curves}
            leads = (
                sum(bool(r.entry.weight) for r in self._leaders) < LEADING_CLIPS
                or not paths <= keyed
            )
            self._readers.append(_Reader(entry, key, play, leads, shelf))
            self._leaders += self._readers[-1:] * leads
            keyed |= paths
        self._mirror = Mirror(layout, options.pairs, _survey([r.whole for r in self._leaders])[0])
        for plain in list(self._readers) if options.mirror else ():
            symmetry = digest(self._mirror.symmetry)
            key_of_image = plain.key, options.pairs, symmetry, options.plays_images
            image = _Reader(
                plain.entry, key_of_image, partial(self._image, plain), plain.leads, shelf
            )
            self._readers.append(image)
            self._leaders += [image] * plain.leads
        self._pieces: dict[_Reader, list[Recording]] = {}

    def source(self) -> Source:
        """Do it."""
        evaluator, options, entries = self._evaluator, self._options, self._entries
        skeleton, found = (
            evaluator.layout.skeleton,
            mechanisms_of(evaluator.rig, by_path([e.curves for e in entries])),
        )
        samples = [
            r.whole if r.leads else r.kept("sample", (), partial(_sample, r)) for r in self._readers
        ]
        influences.check_timing(evaluator, found, samples[: len(entries)])
        pose, world = _survey(samples)
        carriers = find_carriers(skeleton, pose, world, evaluator.world)
        flesh = Flesh(skeleton, skin_of(evaluator.rig, skeleton), world[:1, :1] @ skeleton.rest)
        self._bones = np.sort(flesh.bones[~carriers.stage[flesh.bones]])
        leading = _playable([piece for reader in self._leaders for piece in self._cut(reader)])
        if not leading[0].clip.weight:
            raise _too_short(next(entry for entry in entries if entry.weight), options)
        anatomy = self._anatomy(carriers, leading)
        survey = Survey(flesh, carriers, self._bones, *_survey(leading), anatomy.height)
        limbs = survey.limbs(survey.tips()) if options.feet is None else []
        inputs = _measures(anatomy), limbs, options.shortest
        parts = {
            r: r.kept("pieces", inputs, partial(self._parts, r, anatomy, survey, limbs))
            for r in self._readers
        }
        every = _playable([piece for each in parts.values() for piece in each])
        if options.feet is None:
            held = feet.find_feet(survey, limbs, [piece.bearing for piece in every], options.fps)
        else:
            held = feet.listed_feet(survey, options.feet)
        if spots := [piece.root.mean(0) for piece in every if not piece.travels]:
            held = with_soles(survey, held)  # Only a run on the spot needs them.
        anatomy = replace(anatomy, spot=spots[0] if spots else np.zeros(3), limbs=held)
        if len(held) > 2:
            spine, neck = backbone(flesh)
            anatomy = replace(anatomy, spine=spine, neck=neck)
        inputs = _measures(anatomy), list(held), options.shortest
        measured = [
            clip
            for reader, own in parts.items()
            for clip in zip(
                own,
                reader.kept("measured", inputs, partial(self._measured, reader, anatomy, own)),
                strict=True,
            )
        ]
        measured.sort(key=lambda clip: not clip[0].clip.weight)
        frames, motions = zip(*(each for _, each in measured), strict=True)
        opening, start = leading[0], anatomy.spot
        if every[0].travels:
            entry = next(e for e in entries if e.action.session_uid == opening.clip.action_uid)
            opening = _opening(evaluator, anatomy, entry) or opening
            start = heading.setting_off(anatomy.root(opening), options.fps)
        travels = any(piece.travels for piece in every)
        poses = [r.kept("digest", (), partial(_digest, r)) for r in self._readers]
        return Source(
            replace(anatomy, upper=anatomy.upper_body(survey.world)),
            tuple(piece.clip for piece in every),
            motions,
            Table(list(frames), options.fps),
            tuple(p.root if p.travels else np.tile(anatomy.spot, (len(p.root), 1)) for p in every),
            self._mirror,
            start=start,
            first_world=opening.world[0, carriers.nodes],
            travels=travels,
            digest=digest(poses, skeleton.rest, anatomy.matched),
            tied=influences.check_placing(
                evaluator, found, carriers, self._bones, (survey.pose, survey.world), travels
            ),
        )

    def _image(self, plain: _Reader) -> Recording:
        image = recorder.mirrored(self._evaluator, self._mirror, plain.whole)
        weight = image.clip.weight * self._options.plays_images
        return replace(image, clip=replace(image.clip, weight=weight))

    def _cut(self, reader: _Reader) -> list[Recording]:
        """A clip's stretches that are long enough to be of use, or a refusal."""
        if reader not in self._pieces:
            entry, options = reader.entry, self._options
            parts = list(
                pieces(self._evaluator, self._mirror, entry, reader.whole, self._bones, options.fps)
            )
            long = [
                p for p in parts if (len(p.pose) - 1) * RATE / options.fps >= options.shortest - 1
            ]
            if not (long or entry.may_be_short):
                raise _too_short(entry, options)
            self._pieces[reader] = long or [
                replace(p, clip=replace(p.clip, weight=0)) for p in parts
            ]
        return self._pieces[reader]

    def _anatomy(self, carriers: Carriers, leading: list[Recording]) -> Anatomy:
        """All but the feet."""
        layout, bones, chosen = self._evaluator.layout, self._bones, self._options.matched
        skeleton = layout.skeleton
        joints = np.concatenate([skeleton.tails(recording.world, bones) for recording in leading])
        height, weights = heading.body_height(joints), body.importance(skeleton, bones)
        if np.ptp(joints, axis=0).max() <= 1e-5 * height and len(self._leaders) == len(
            self._readers
        ):
            name = self._entries[0].action.name
            raise MammError(f'"{name}" does not move the rig. Choose another action.')
        matched = bones if chosen is None else skeleton.nodes(chosen)
        if not len(matched):
            raise MammError(
                "No bones are chosen for matching. Choose some, or match the whole body."
            )
        return Anatomy(
            layout=layout,
            carriers=carriers,
            body=bones,
            body_importance=weights,
            matched=matched,
            importance=body.importance(skeleton, matched),
            height=height,
            reference=heading.mean_pose(joints, weights),
            spot=np.zeros(3),
            limbs=(),
            fps=self._options.fps,
        )

    def _parts(
        self, reader: _Reader, anatomy: Anatomy, survey: Survey, limbs: list[Limb]
    ) -> list[_Piece]:
        found = []
        for recording in self._cut(reader):
            root = anatomy.root(recording)
            travels = anatomy.travels(recording, root)
            bearing = feet.bearing(survey, limbs, recording.world, not travels, anatomy.fps)
            found.append(_Piece(recording.clip, root, travels, bearing))
        return found

    def _measured(
        self, reader: _Reader, anatomy: Anatomy, parts: list[_Piece]
    ) -> list[tuple[Frames, Motion]]:
        roots = (piece.root if piece.travels else None for piece in parts)
        return list(map(anatomy.measure, self._cut(reader), roots))


def _sample(reader: _Reader) -> Recording:
    whole = reader.whole
    rows = evenly(len(whole.pose), FEWEST_FRAMES)
    return Recording(whole.clip, whole.pose[rows], whole.world[rows])


def _digest(reader: _Reader) -> str:
    return digest(reader.whole.pose, reader.entry.weight)


def _measures(anatomy: Anatomy) -> str:
    """A digest of what a clip is measured by."""
    return digest(
        [
            value
            for name, value in vars(anatomy).items()
            if name in Anatomy.__annotations__ and name != "layout"
        ]
    )


Part = TypeVar("Part", Recording, _Piece)


def _playable(parts: list[Part]) -> list[Part]:
    """Those with some weight first, as Problem has them."""
    return sorted(parts, key=lambda part: not part.clip.weight)


def _opening(evaluator: Evaluator, anatomy: Anatomy, entry: Entry) -> Recording | None:
    """The first moments of an action whose start is trimmed off: takes still set off from there."""
    first = entry.version.first
    if first >= entry.frames[0] and not entry.left_out:
        return None
    last = min(first + OPENING_SECONDS * anatomy.fps, entry.frames[1])
    frames = replace(entry, frames=(min(first, entry.frames[0]), last)).whole_frames
    whole = record(evaluator, entry, frames)
    joints = anatomy.layout.skeleton.tails(whole.world, anatomy.body)
    start, stop = continuity.unbroken(joints, anatomy.fps)[0]
    return Recording(whole.clip, whole.pose[start:stop], whole.world[start:stop])


def _too_short(entry: Entry, options: Options) -> MammError:
    frames = math.ceil((options.shortest - 1) * options.fps / RATE) + 1
    return MammError(
        f'"{entry.action.name}" is too short: a clip needs {frames} unbroken frames. '
        "Use a longer one, or a shorter Match Window."
    )


def capture_extra(
    rig: Object, source: Source, entry: Entry, mirrored: bool, resting: Resting
) -> Source:
    """Frames of any action, measured as the source's are, for a pin or a stored move to play."""
    anatomy = source.anatomy
    with Evaluator(rig, anatomy.layout, resting) as evaluator:
        recording = record(evaluator, replace(entry, weight=0), entry.whole_frames)
        if mirrored:
            recording = recorder.mirrored(evaluator, source.mirror, recording)
    root = anatomy.root(recording) if source.travels else None
    frames, motion = anatomy.measure(recording, root)
    table = Table([frames], anatomy.fps)
    return replace(source, clips=(recording.clip,), motions=(motion,), table=table)


def hips_of(rig: Object, source: Source, entry: Entry, resting: Resting) -> Array:
    """`Performance.hips`, as an action plays them."""
    anatomy = source.anatomy
    with Evaluator(rig, anatomy.layout, resting) as evaluator:
        world = record(evaluator, entry, entry.whole_frames).world
    hips = world[:, anatomy.carriers.nodes[anatomy.hips]]
    return np.c_[hips[:, :3, 3], rotations.from_matrix(hips)]


def _survey(recordings: list[Recording]) -> tuple[Pose, Array]:
    total = sum(len(recording.pose) for recording in recordings)
    rows = [
        evenly(len(r.pose), FEWEST_FRAMES + SURVEY_FRAMES * len(r.pose) // total)
        for r in recordings
    ]
    pairs = list(zip(recordings, rows, strict=True))
    world = np.concatenate([r.world[sampled] for r, sampled in pairs])
    return Pose.joined([r.pose[sampled] for r, sampled in pairs]), world
