"""The dancer's skeleton and moves, as arrays. She faces -Y, and her left is +X."""

from dataclasses import dataclass, replace

import numpy as np

from ..maths import Array, ease, linear, rotations, smooth

Point = tuple[float, float, float]

BEAT_SECONDS = 0.5
ANKLE = 0.08
_HALF: dict[str, tuple[str, Point, Point]] = {
    "upper_arm": ("chest", (0.19, 0, 1.42), (0.47, 0, 1.42)),
    "forearm": ("upper_arm", (0.47, 0, 1.42), (0.73, 0, 1.42)),
    "hand": ("forearm", (0.73, 0, 1.42), (0.86, 0, 1.42)),
    "thigh": ("hips", (0.1, 0, 0.94), (0.1, 0, 0.51)),
    "shin": ("thigh", (0.1, 0, 0.51), (0.1, 0, ANKLE)),
    "foot": ("shin", (0.1, 0, ANKLE), (0.1, -0.17, 0.02)),
}
BONES: dict[str, tuple[str, Point, Point]] = {
    "hips": ("", (0, 0, 0.94), (0, 0, 1.08)),
    "spine": ("hips", (0, 0, 1.08), (0, 0, 1.26)),
    "chest": ("spine", (0, 0, 1.26), (0, 0, 1.48)),
    "head": ("chest", (0, 0, 1.48), (0, 0, 1.75)),
} | {
    f"{name}.{side}": (
        f"{parent}.{side}" if parent in _HALF else parent,
        (sign * head[0], head[1], head[2]),
        (sign * tail[0], tail[1], tail[2]),
    )
    for side, sign in (("L", 1), ("R", -1))
    for name, (parent, head, tail) in _HALF.items()
}
"""Each bone's parent, head and tail."""
CYCLE_SECONDS = 1.1
STRIDE = 1.0
"""Metres in each cycle of a left and a right step."""
STANCE = 0.6
"""The share of a cycle for which a foot is down."""


@dataclass(frozen=True)
class Stance:
    """A key pose. Hands are given from the shoulders, and both sides as if they were the left."""

    hips: Point = (0, 0, 0.9)
    lean: Point = (0, 0, 0)
    hands: tuple[Point, Point] = ((0.1, -0.12, -0.45), (0.1, -0.12, -0.45))
    feet: tuple[Point, Point] = ((0.16, 0, ANKLE), (0.16, 0, ANKLE))

    def flipped(self) -> "Stance":
        """Its mirror image."""
        (x, y, z), (bow, tilt, twist) = self.hips, self.lean
        hands, feet = (self.hands[1], self.hands[0]), (self.feet[1], self.feet[0])
        return Stance((-x, y, z), (bow, -tilt, -twist), hands, feet)


def routine() -> list[Stance]:
    """A stance on every beat: groove, punches, reaches, kicks, squats, side steps and jumps."""
    rest, down, guard = Stance(), (0.16, 0, ANKLE), (-0.05, -0.22, 0.02)
    groove = Stance(
        (0.07, 0, 0.85), (0.08, -0.12, 0.25), ((0.12, 0.1, -0.36), (-0.08, -0.3, -0.18))
    )
    punch = Stance((0, 0, 0.83), (0.12, 0, -0.6), ((0.25, -0.45, 0.03), guard))
    reach = Stance((0.09, 0, 0.89), (-0.05, -0.4, 0), ((0.02, 0, 0.52), (0.16, 0, -0.3)))
    wide = (0.48, 0, 0.08)
    kick = Stance((-0.1, 0.03, 0.9), (-0.25, 0, 0.15), (wide, wide), ((0.14, -0.62, 0.62), down))
    ahead = (0, -0.42, 0.28)
    squat = Stance((0, 0.2, 0.52), (0.65, 0, 0), (ahead, ahead))
    clap, up = (-0.16, -0.36, 0), (0.26, 0, 0.45)
    step = Stance((0.22, 0, 0.8), (0, 0.12, 0), (wide, wide), ((0.58, 0, ANKLE), down))
    close = Stance((0.42, 0, 0.9), (0, 0, 0), (clap, clap), ((0.58, 0, ANKLE), (-0.26, 0, ANKLE)))
    air = (0.36, 0, 0.3)
    crouch = replace(rest, hips=(0, 0.06, 0.74), lean=(0.3, 0, 0))
    star = Stance((0, 0, 1.08), hands=(up, up), feet=(air, air))
    stances = [rest]
    for move in (groove, punch, reach):
        stances += [move, move.flipped()] * 3
    stances += [rest, kick, rest, kick.flipped()] * 2 + [rest, squat] * 3
    stances += [rest, step, close, step] * 2 + [crouch, star] * 3
    return [*stances, crouch, groove, groove.flipped(), groove]


@dataclass(frozen=True)
class Routine:
    """For each frame, where the hips are, and each bone's turn from rest in the world."""

    hips: Array
    turns: dict[str, Array]


def stepping() -> list[Stance]:
    """The routine with a foot lifted on each beat of its standing moves, so that it can travel."""
    stances, lifted = routine(), (0.16, -0.04, ANKLE + 0.12)
    for number, stance in enumerate(stances):
        if stance.feet == Stance().feet and stance.hips[2] > 0.8:
            feet = (stance.feet[0], lifted) if number % 2 else (lifted, stance.feet[1])
            stances[number] = replace(stance, feet=feet)
    return stances


def dance(fps: float, stances: list[Stance] | None = None) -> Routine:
    """Ease from stance to stance, one on each beat."""
    stances = stances or routine()
    beats = np.arange(0, len(stances) - 1, 1 / (BEAT_SECONDS * fps))

    def through(values: list[object], lag: float = 0) -> Array:
        at = (beats - lag).clip(0)
        return smooth(linear(np.array(values, float), at // 1 + ease(at % 1)), 0.03 * fps)

    hips, feet = through([s.hips for s in stances]), through([s.feet for s in stances])
    hips[:, 2] += 0.012 * np.sin(np.pi * beats) ** 2
    feet[..., 2] += 0.07 * np.tanh(rotations.length(np.gradient(feet[..., :2], axis=0)) * fps)
    lean, hands = through([s.lean for s in stances], 0.05), through([s.hands for s in stances], 0.1)
    return posed(hips, lean, hands, feet)


def posed(hips: Array, lean: Array, hands: Array, feet: Array) -> Routine:
    """The body in a stance for each frame, given as arrays."""
    turns = {
        name: rotations.from_euler(lean * share, "XYZ")
        for name, share in (("hips", 0.3), ("spine", 0.65), ("chest", 1), ("head", 0.5))
    }
    for index, (side, sign) in enumerate((("L", 1), ("R", -1))):
        mirror, outward = np.array([sign, 1, 1]), np.array([sign, 0, 0])
        step = feet[:, index] * mirror - hips - rotations.rotate(turns["hips"], 0.1 * outward)
        leg = _limb(step, 0.43, 0.43, -rotations.UP, mirror * (0.25, -1, 0.3))
        turns[f"thigh.{side}"], turns[f"shin.{side}"] = leg
        turns[f"foot.{side}"] = np.tile(rotations.IDENTITY, (len(hips), 1))
        arm = _limb(hands[:, index] * mirror, 0.28, 0.26, outward, mirror * (0.5, 0.7, -0.4))
        for name, turn in zip(("upper_arm", "forearm", "hand"), (*arm, arm[1]), strict=True):
            turns[f"{name}.{side}"] = rotations.product(turns["chest"], turn)
    return Routine(hips, turns)


def _limb(
    reach: Array, upper: float, lower: float, rest: Array, pole: Array
) -> tuple[Array, Array]:
    """The turns of two bones that lie along `rest`, so that they end at `reach`."""
    distance = rotations.length(reach)[:, None].clip(0.1, 0.995 * (upper + lower))
    along = rotations.unit(reach)
    outward = rotations.unit(pole - along * rotations.dot(along, pole))
    run = (distance**2 + upper**2 - lower**2) / (2 * distance)
    joint = along * run + outward * np.sqrt(upper**2 - run**2)
    first = rotations.arc(rest, joint)
    return first, rotations.product(rotations.arc(joint, along * distance - joint), first)


def walk(fps: float) -> Routine:
    """One cycle toward -Y, which ends in its first pose."""
    along = np.linspace(0, 1, round(CYCLE_SECONDS * fps) + 1)
    phases = along[:, None] + (0, 0.5)
    swing = np.clip((phases % 1 - STANCE) / (1 - STANCE), 0, 1)
    ahead = STRIDE * (phases // 1 + ease(swing) + STANCE / 2 - (0, 0.5))
    feet = np.stack([0.1 + 0 * ahead, -ahead, ANKLE + 0.09 * np.sin(np.pi * swing) ** 2], -1)
    turn, sway = 2 * np.pi * along, np.cos(2 * np.pi * phases)
    hips = np.c_[0.02 * np.sin(turn), -STRIDE * along, 0.895 - 0.02 * np.cos(2 * turn)]
    hands = np.stack([0.07 + 0 * sway, 0.17 * sway - 0.04, -0.49 + 0 * sway], -1)
    return posed(hips, np.c_[0.05 + 0 * along, 0 * along, 0.12 * sway[:, 0]], hands, feet)
