"""Finds a dance's own pulse, in the rise and fall of its joints and in their speeds."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from ..maths import Array, evenly, rotations, smooth, spread
from .motion import RATE, Motion

TEMPI = (70.0, 190.0)
"""Beats a minute. A slower or a faster pulse is found at its double or its half."""
COMB = ((0.5, 0.2), (1, 0.4), (2, 0.4))
"""The multiples of its tempo at which a dance moves, and how much each counts."""
WINDOW_SECONDS, MOST_WINDOWS = 45, 8
"""A tempo is taken to hold within each window of a long clip."""
MOST_JOINTS = 24
LEVELLING_SECONDS = 1.0
"""Each signal is divided by its size within this long, so that one leap does not outvote a bar."""
BACKGROUND = 0.2
"""The deviation, in the tempo's logarithm, of the blur that a peak must stand out from."""
LEAST_PROMINENCE = 1.9
"""A pulse's power over that background. Dances to music have 2 to 11, and gestures under 1.8."""
LEAST_CLARITY = 0.6
"""Prominence times the bounce's lock. Dances have 0.7 or more; a kata, or a workout, 0.5."""
DRIFT_SECONDS = 2.0
"""The deviation of the window in which the phase is read. Dancers drift over a few bars."""
LANDING = 4.0
"""How much more surely a dip in limb speed marks the beat than the bottom of a bounce does."""
MOST_STEPS = 4
"""The beats that a short cycle may have."""
SHORT_CYCLE = 4.0
"""Seconds. Gaits and idles are shorter, and a routine that ends as it began is longer."""


@dataclass(frozen=True)
class Pulse:
    """The beats of one clip."""

    count: Array
    """For each sample, the beats so far. It is whole on a beat, and even on a strong one."""
    bounces: Array
    """(samples, 2): from -1 to 1, how well the body keeps its bounce on each beat, and in twos."""

    @property
    def tempo(self) -> float:
        """In beats a minute."""
        return float(60 * RATE * (self.count[-1] - self.count[0]) / (len(self.count) - 1))


def pulse_of(clip: Motion, tempo: float = 0) -> Pulse | None:
    """A clip's pulse, if it has one. Given its `tempo`, only where the beats fall is found."""
    if tempo not in clip.pulses:
        clip.pulses[tempo] = _find(clip, tempo)
    return cast("Pulse | None", clip.pulses[tempo])


def _find(clip: Motion, tempo: float) -> Pulse | None:
    if len(clip) < RATE / 3:
        return None
    seconds, share = np.arange(len(clip)) / RATE, clip.importance / clip.importance.sum()
    rise = np.gradient(clip.joints[..., 2] @ share)
    if 0 < clip.period <= SHORT_CYCLE:
        return _of_cycle(clip, rise, tempo)
    signals = _signals(clip)
    if not tempo:
        tempo, prominence = _best_tempo(signals)
        bounce = max(_lock(rise, times * tempo / 60 * seconds) for times in (0.5, 1))
        if prominence < LEAST_PROMINENCE or prominence * bounce < LEAST_CLARITY:
            return None
    if clip.period:
        count = max(round(tempo / 60 * clip.period), 1) / clip.period * seconds
    else:
        count = tempo / 60 * seconds + _drift(signals, tempo / 60 * seconds)
    count = count - _landing(np.gradient(clip.limb_speed()), rise, count)
    count = count - round(2 * _turns(_trough(rise, count / 2)))
    return Pulse(count, _bounces(rise, count))


def _of_cycle(clip: Motion, rise: Array, tempo: float) -> Pulse | None:
    """A beat for each step of a gait, as its foot lands; or else for each bounce."""
    laps, lap = np.arange(len(clip)) / RATE / clip.period, slice(round(clip.period * RATE))
    landings = np.diff(clip.contacts, axis=0).clip(0).sum(1)[lap]
    signal = landings if landings.any() else rise[lap]
    locks = [_lock(signal, steps * laps[: len(signal)]) for steps in range(1, MOST_STEPS + 1)]
    if not (tempo or max(locks)):
        return None
    # Landings are as regular at every multiple of their rate, so the lowest good one is taken.
    steps = round(tempo / 60 * clip.period) or 1 + np.argmax(np.array(locks) > 0.75 * max(locks))
    count = steps * laps
    if not landings.any():
        return Pulse(count - _turns(_trough(rise[lap], count[lap])), np.zeros((len(count), 2)))
    late = _turns(_phasor(landings, (count[:-1] + count[1:])[lap] / 2))
    return Pulse(count - late, np.zeros((len(count), 2)))


def _signals(clip: Motion) -> Array:
    """(samples, signals): each joint's rise, and its change of speed, at an even level."""
    joints = evenly(len(clip.importance), MOST_JOINTS)
    velocity = np.gradient(clip.world()[:, joints].astype(float), axis=0)
    signals = np.c_[velocity[..., 2], np.gradient(rotations.length(velocity), axis=0)]
    signals -= signals.mean(0)
    reach, rows = round(LEVELLING_SECONDS * RATE), np.arange(len(signals))
    sums = np.concatenate([0 * signals[:1], (signals**2).cumsum(0)])
    first, stop = np.maximum(rows - reach, 0), np.minimum(rows + reach + 1, len(rows))
    power = (sums[stop] - sums[first]) / (stop - first)[:, None]
    weights = np.tile(clip.importance[joints], 2)
    return signals * np.sqrt(weights / (power + 0.1 * power.mean(0) + 1e-12))


def _best_tempo(signals: Array) -> tuple[float, float]:
    """The tempo whose multiples stand out most from the spectrum around them, and by how much."""
    size = min(len(signals), WINDOW_SECONDS * RATE)
    count = min(-(-len(signals) // size), MOST_WINDOWS)
    windows = signals[evenly(len(signals) - size + 1, count)[:, None] + np.arange(size)]
    padded = 1 << (3 * max(size, 10 * RATE)).bit_length()
    spectra = np.fft.rfft(windows.transpose(2, 0, 1), padded)
    power = (spectra.real**2 + spectra.imag**2).reshape(2, -1, spectra.shape[-1]).sum(1)
    logs, spacing = np.linspace(np.log(TEMPI[0] / 3), np.log(TEMPI[1] * 3), 2000, retstep=True)
    peaks = np.zeros(len(logs))
    for kind in power:
        line = np.interp(np.exp(logs), 60 * np.fft.rfftfreq(padded, 1 / RATE), kind)
        peaks += line / (spread(line, BACKGROUND / spacing) + 1e-9) / 2
    tempi = logs[(logs >= np.log(TEMPI[0])) & (logs <= np.log(TEMPI[1]))]
    scores = np.sum([share * np.interp(tempi + np.log(k), logs, peaks) for k, share in COMB], 0)
    return float(np.exp(tempi[scores.argmax()])), float(scores.max())


def _drift(signals: Array, steady: Array) -> Array:
    """The beats by which a dance runs ahead of a steady count, in each sample."""
    turned, sigma = signals * np.exp(-2j * np.pi * steady)[:, None], DRIFT_SECONDS * RATE
    # The signals keep their phases among themselves, wherever the beat has drifted to.
    local = np.add.reduceat(turned, np.arange(0, len(turned), round(2 * sigma)))
    local = local[evenly(len(local), MOST_WINDOWS**2)]
    mixture = turned @ (local.conj().T @ np.linalg.eigh(local @ local.conj().T)[1][:, -1])
    # Where the body hardly moves in time, the bars around it rule.
    phase = np.angle(spread(mixture, sigma) + 0.5 * spread(mixture, 4 * sigma))
    return smooth(np.unwrap(phase), sigma / 2) / (2 * np.pi)


def _landing(quickening: Array, rise: Array, count: Array) -> float:
    """The fraction of a count at which the limbs land, on and off the beat, and the body dips."""
    fractions = np.arange(48) / 48
    turns = np.exp(-2j * np.pi * fractions)
    limbs = _trough(quickening, count) * turns + _trough(quickening, 2 * count) * turns**2
    return float(fractions[(LANDING * limbs + _trough(rise, count) * turns).real.argmax()])


def _bounces(rise: Array, count: Array) -> Array:
    """`Pulse.bounces`: the local bounce against the clip's own, by each tempo's share of power."""
    counts = count, count / 2
    wholes = np.array([_phasor(rise, beats) for beats in counts])
    local = np.stack([spread(rise * np.exp(2j * np.pi * beats), RATE) for beats in counts], 1)
    agreement = (local * np.exp(-1j * np.angle(wholes))).real / (np.abs(local).mean(0) + 1e-12)
    return agreement.clip(-1, 1) * np.abs(wholes) ** 2 / max((np.abs(wholes) ** 2).sum(), 1e-9)


def _phasor(signal: Array, count: Array) -> complex:
    """The phase of a count at which a signal peaks. Its size is 1 for a sine, and 0 for noise."""
    signal = signal - signal.mean()
    size = np.sqrt(len(signal) / 2 * (signal @ signal))
    return complex(signal @ np.exp(2j * np.pi * count) / size) if size > 1e-6 else 0j


def _lock(signal: Array, count: Array) -> float:
    """How much of a signal keeps one phase of a count."""
    return abs(_phasor(signal, count))


def _trough(change: Array, count: Array) -> complex:
    """The phase at which a value is lowest, from its change. Its size is the share of power."""
    phasor = _phasor(change, count)
    return -1j * phasor * abs(phasor)


def _turns(phasor: complex) -> float:
    return float(np.angle(phasor) / (2 * np.pi))
