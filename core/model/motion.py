"""A clip as the solver sees it."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from ..maths import Array, evenly, floor, rotations, smooth

RATE = 30
"""Samples a second. The solver works at this rate in every scene, so the look does not vary."""
END_SAMPLES = 5
"""The length of a clip's end."""
ABRUPT = 8.0
"""A moment is abrupt if its acceleration is this many times the usual one in its clip."""
LIVELY_SAMPLES = 8.0
LONGEST_ACTION = 4.0
"""In seconds. A longer clip is a routine, of which any part can be played."""
LEAST_SWING, MOST_STAND = 0.1, 0.55
"""Shares of a gait's cycle: with one foot up while another is down, and with all feet down."""
RESTING, LEAST_ACT = 0.5, 0.05
"""A clip rests at this share of its mean speed. An idle strays fewer body heights than that."""


@dataclass(frozen=True)
class Motion:
    """One unbroken clip, at RATE, with lengths in body heights."""

    joints: Array
    """(samples, joints, 3), as seen from `root`."""
    root: Array
    """(samples, 3): the body's placement on the floor."""
    importance: Array
    """(joints,): how much each joint counts in matching."""
    contacts: Array
    """(samples, feet): 1 where a foot is planted."""
    switches: Array
    """(samples,): a number for each state of the rig's switches, such as IK or FK."""
    weight: float = 1.0
    """How much of the result this clip should fill. At 0 it plays only where that is decided."""
    period: float = 0.0
    """For a cycle, its length in seconds. The samples then run on past the seam."""
    partner: int = 0
    """In a duet, the first of the joints that are the second body's."""

    def __len__(self) -> int:
        return len(self.joints)

    def world(self) -> Array:
        """The joints with the travel put back."""
        return floor.to_world(self.root, self.joints)

    def root_motion(self) -> Array:
        """The root's displacement into each sample, as seen from the sample before."""
        steps = floor.between(self.root[:-1], self.root[1:])
        return np.concatenate([steps[:1], steps]) if len(steps) else np.zeros((1, 3))

    def accelerations(self, samples: Array) -> Array:
        """The joints' mean acceleration just after some samples, in heights a sample squared."""
        bend = self.joints[samples] - 2 * self.joints[samples + 1] + self.joints[samples + 2]
        return self.body_mean(rotations.length(bend))

    def body_mean(self, values: Array) -> Array:
        """The mean of a value for each joint, by importance. In a duet, the greater body's."""
        bodies = (slice(self.partner), slice(self.partner, None))[not self.partner :]
        shares = ((body, self.importance[body] / self.importance[body].sum()) for body in bodies)
        return reduce(np.maximum, (values[..., body] @ share for body, share in shares))

    @cached_property
    def pulses(self) -> dict[float, object]:
        """What `pulse_of` has found, by the tempo that it was told."""
        return {}

    @cached_property
    def usual_acceleration(self) -> float:
        """The median of those."""
        samples = evenly(len(self) - 2, 200) if len(self) > 2 else None
        return 0.0 if samples is None else float(np.median(self.accelerations(samples)))

    def impacts(self, samples: Array, ends: bool = True) -> Array:
        """Their acceleration over the usual one. Without `ends`, the clip's own have none."""
        margin = 0 if ends else END_SAMPLES - 1
        inside = (samples >= margin) & (samples < len(self) - 2 - margin)
        impacts = np.zeros(samples.shape)
        impacts[inside] = self.accelerations(samples[inside]) / max(self.usual_acceleration, 1e-9)
        return impacts

    @cached_property
    def calm_span(self) -> tuple[float, float]:
        """The samples within which a fade may run. It stays out of an end that is abrupt."""
        ends = np.arange(END_SAMPLES - 2)
        first, last = self.impacts(np.array([ends, len(self) - 3 - ends])).max(1) > ABRUPT
        if self.period or len(self) < 4 * END_SAMPLES:
            first = last = False
        return END_SAMPLES if first else -np.inf, len(self) - 1 - END_SAMPLES if last else np.inf

    @cached_property
    def plays_once(self) -> bool:
        """Whether it is a cycle only because it starts and ends in one rest, as a bow does."""
        lap = round(self.period * RATE)
        if not 0 < lap < len(self) or _take_turns(self.contacts[:lap]):
            return False
        speed, away = (
            self.limb_speed()[: lap + 1],
            rotations.length(self.joints[:lap] - self.joints[0]),
        )
        return bool(speed[-1] < RESTING * speed.mean() and away.mean(1).max() > LEAST_ACT)

    @cached_property
    def is_one_action(self) -> bool:
        """Whether it is short, and `plays_once` or comes to rest elsewhere, as a fall does."""
        if self.period or len(self) > LONGEST_ACTION * RATE:
            return self.plays_once and self.period <= LONGEST_ACTION
        speed = self.limb_speed()
        return bool(speed[-2:].mean() < RESTING * speed.mean())

    @cached_property
    def liveliness(self) -> Array:
        """Limb speed, through the dips between one stroke and the next."""
        return smooth(self.limb_speed(), LIVELY_SAMPLES).clip(0)

    def limb_speed(self) -> Array:
        """Mean joint speed about the body's centre at each sample, in heights a sample."""
        if len(self) < 2:
            return np.zeros(len(self))
        share = self.importance / self.importance.sum()
        joints = self.world()
        joints -= (share @ joints)[:, None]
        return np.linalg.norm(np.gradient(joints, axis=0), axis=2) @ share


def _take_turns(contacts: Array) -> bool:
    """Whether every foot is lifted while others stand, as in a gait. One may slow at its seam."""
    lifted = (1 - contacts) * contacts.max(1, initial=0, keepdims=True)
    stands = contacts.min(1, initial=1).mean()
    return bool(stands < MOST_STAND and lifted.mean(0).min() > LEAST_SWING)
