"""Gives each cut of an edit a transition that suits the gap between its two moves."""

from dataclasses import replace

import numpy as np

from ..maths import Array, ease, floor, rotations, straight_on
from ..model import UNBROKEN, Edit, Move, Problem, Transition
from ..model.motion import ABRUPT, RATE, Motion
from .playback import on_cycle

SHORTEST, LONGEST = 0.27, 1.2
"""Seconds. A shorter fade shows as a pop, and a longer one as a move of its own."""
HURRIED = 0.55
"""The share of its length that a transition keeps even where it is to be short, or it would pop."""
ADDED_SHARE = 0.8
"""The acceleration that a transition may add, as a share of what its calmer move has anyway."""
BY_HAND = 4.0
"""The `accent` for cuts made by hand. The search keeps its own cuts away from accents."""
REACH = 5
"""Samples on each side of a cut from which that acceleration is read."""
DELAYS, DELAY_PRICE = np.arange(-3, 4), 0.03
"""The samples by which a fade may slide off a swing, with its cut still on the beat; and the share
of its acceleration that each must save."""
SPAN = 10
"""Samples on each side of a cut within which it slides. A longer fade is gentle anywhere."""
BATCH = 128
"""Cuts that are measured at once, which bounds the memory."""
SAME_SAMPLES = 0.51
"""A move that starts within this many samples of where the last would have gone carries on."""


def fitted(
    moves: list[Move], problem: Problem, longest: float = LONGEST, accent: float = ABRUPT
) -> Edit:
    """An edit in which every move has its way in. Those that have one keep it.

    Transitions never overlap, and where they can they keep out of pinned and decided frames.
    One that has the room slides off an impact of `accent` times the usual acceleration.
    """
    clips, fps, loop = problem.clips, problem.fps, problem.settings.loop
    exact = problem.exact_frames()
    count, wanted, unfitted = moves[-1].stop, {}, []
    for number, landing in enumerate(moves):
        if not (number or loop) or landing.transition == UNBROKEN:
            continue
        if landing.transition:
            wanted[number] = landing.transition.before, landing.transition.after
        elif not abs(skip(moves[number - 1], landing, clips, fps)) * RATE < SAME_SAMPLES:
            unfitted.append(number)
    for batch in (unfitted[first : first + BATCH] for first in range(0, len(unfitted), BATCH)):
        usual = float(np.median([clips[n].usual_acceleration for n in {m.clip for m in moves}]))
        pair = _joints([moves[n - 1] for n in batch], [moves[n] for n in batch], clips, fps)
        seconds = _seconds(*pair, clips[0], usual)
        seconds = np.clip(seconds.clip(max=longest), HURRIED * seconds, LONGEST).clip(SHORTEST)
        delays = _delays(pair[1] - pair[0], clips[0], seconds)
        for number, frames, delay in zip(batch, seconds * fps, delays * fps, strict=True):
            leaving, landing = moves[number - 1], moves[number]
            before, after = _room(landing.start, exact, round(frames), loop)
            earlier = landing.handles(landing.start - 1 - np.arange(before), fps)
            later = leaving.handles(leaving.stop + np.arange(after), fps)
            behind, ahead = np.zeros(before), np.zeros(after)
            for move, back, on in (
                (leaving, leaving.times[::-1], later),
                (landing, earlier, landing.times),
            ):
                for side, times in ((behind, back[:before]), (ahead, on[:after])):
                    own = _impacts(times, clips[move.clip])
                    side[: len(own)] = np.maximum(side[: len(own)], own)
            wanted[number] = _sides(frames, delay, *_calm_room(behind, ahead, frames, accent))
    wanted = dict(sorted(wanted.items()))
    cuts = np.array([moves[number].start for number in wanted], int)
    sides = _apart(cuts, np.array([*wanted.values()]).reshape(-1, 2), count, loop)
    ways = dict(zip(wanted, (Transition(*pair) for pair in sides.tolist()), strict=True))
    return Edit(tuple(replace(m, transition=ways.get(n, UNBROKEN)) for n, m in enumerate(moves)))


def skip(leaving: Move, landing: Move, clips: tuple[Motion, ...], fps: float) -> float:
    """The seconds of a clip that a cut jumps over: negative if back, infinite if to another."""
    speed = leaving.last_speed(fps)
    if leaving.clip != landing.clip or (speed > 0) != (landing.first_speed(fps) > 0):
        return np.inf
    seconds = float(landing.times[0] - leaving.times[-1]) - speed / fps
    period = clips[landing.clip].period
    return (seconds + period / 2) % period - period / 2 if period else seconds


def _joints(
    leaving: list[Move], landing: list[Move], clips: tuple[Motion, ...], fps: float
) -> tuple[Array, Array]:
    """(cuts, samples, joints, 3): the two moves of some cuts, each as it runs through its cut."""
    ends = [(m.clip, m.times[-1] + m.last_speed(fps) / fps, m.last_speed(fps)) for m in leaving]
    starts = [(m.clip, m.times[0], m.first_speed(fps)) for m in landing]
    return _around(ends, clips), _around(starts, clips)


def _seconds(a: Array, b: Array, body: Motion, usual: float) -> Array:
    """How long each fade must be, for the acceleration that it adds to pass unnoticed.

    Over T samples, a smoothstep across a gap g in pose and v in velocity adds 6 g / T^2 + 3 v / T.
    """
    a, b = (side[:, SPAN - REACH : SPAN + REACH + 1] for side in (a, b))
    mean, apart = body.body_mean, a - b
    gap = mean(rotations.length(apart[:, REACH]))
    veer = mean(rotations.length(apart[:, REACH + 1] - apart[:, REACH - 1])) / 2
    calm = np.minimum(*(mean(rotations.length(np.diff(side, 2, axis=1))).max(1) for side in (a, b)))
    allowed = np.maximum(ADDED_SHARE * (calm + usual), 1e-6)
    samples = (3 * veer + np.sqrt(9 * veer**2 + 24 * gap * allowed)) / (2 * allowed)
    return samples / RATE


def _delays(apart: Array, body: Motion, seconds: Array) -> Array:
    """The seconds after its cut at which the middle of each fade adds the least acceleration."""
    samples, steps = np.arange(-SPAN, SPAN + 1), np.diff(apart, axis=1)
    peaks = []
    for delay in DELAYS:
        share = ease((samples + 0.5 - delay) / (seconds[:, None] * RATE) + 0.5)
        rise = np.diff(share)[..., None, None]
        added = np.diff(rise, axis=1) * apart[:, 1:-1] + rise[:, 1:] * steps[:, 1:]
        peaks.append(body.body_mean(rotations.length(added + rise[:, :-1] * steps[:, :-1])).max(1))
    best = DELAYS[(np.transpose(peaks) * (1 + DELAY_PRICE * np.abs(DELAYS))).argmin(1)]
    return np.where(seconds * RATE / 2 + DELAYS[-1] <= SPAN, best / RATE, 0)


def _around(moments: list[tuple[int, float, float]], clips: tuple[Motion, ...]) -> Array:
    """The joints as they play around each clip, time and speed, as seen from the body there."""
    numbers, times, speeds = map(np.array, zip(*moments, strict=True))
    joints = np.empty((len(moments), 2 * SPAN + 1, *clips[0].joints.shape[1:]))
    for number in np.unique(numbers):
        clip, here = clips[number], numbers == number
        middle = np.clip(on_cycle(times[here], clip.period) * RATE, 0, len(clip))
        at = middle[:, None] + speeds[here, None] * np.arange(-SPAN, SPAN + 1)
        # Beyond the clip's ends the joints go straight on, so that an end reads as no stop.
        root = straight_on(clip.root, at)
        joints[here] = floor.to_world(
            floor.between(root[:, SPAN, None], root), straight_on(clip.joints, at)
        )
    return joints


def _room(cut: int, exact: Array, most: int, loop: bool) -> tuple[int, int]:
    """The frames before a cut and after it, up to `most`, that are not exact or past an end."""
    offsets, room = np.arange(most), []
    for frames in (cut - 1 - offsets, cut + offsets):
        blocked = exact[frames % len(exact)] | (not loop) & ((frames < 0) | (frames >= len(exact)))
        room.append(int(blocked.argmax()) if blocked.any() else most)
    return room[0], room[1]


def _impacts(times: Array, clip: Motion) -> Array:
    """Those at some times in a clip. Playback keeps a fade out of its ends."""
    samples = on_cycle(times, clip.period) * RATE - 0.5
    return clip.impacts(samples.astype(int), ends=False)


def _calm_room(behind: Array, ahead: Array, frames: float, accent: float) -> tuple[int, int]:
    """The frames on each side of a cut that a fade may have, given the impact in each.

    An impact that is mixed with another move loses its force, or shows through as a jolt.
    """
    for most in (accent, ABRUPT):
        before, after = (int(np.append(side > most, True).argmax()) for side in (behind, ahead))
        if before + after >= round(frames):
            break
    return before, after


def _sides(frames: float, delay: float, room_before: int, room_after: int) -> tuple[int, int]:
    """A fade about its cut, slid over to where there is room. With too little, it stays put."""
    frames = max(round(frames), 2)
    if room_before + room_after < frames / 4:
        room_before = room_after = frames
    before = min(max(frames // 2 - round(delay), frames - room_after), room_before)
    return before, min(frames - before, room_after)


def _apart(cuts: Array, sides: Array, count: int, loop: bool) -> Array:
    """Transitions shortened, in proportion, where two would meet or one would pass an end."""
    if not len(cuts):
        return sides
    before, after = sides.T.astype(float)
    if not loop:
        before[0], after[-1] = min(before[0], cuts[0]), min(after[-1], count - cuts[-1])
    between = np.diff(cuts, append=cuts[0] + count)
    share = np.minimum(between / np.maximum(after + np.roll(before, -1), 1), 1)
    return np.c_[before * np.roll(share, 1), after * share].astype(int)
