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
LEAST_PROMINENCE = 1.75
"""A pulse's power over that background. Street dances have 1.6 to 11, and gestures 1.7."""
SURE_SECONDS = 120
"""Times the independent signals, of which a dancer has five. In less, chance gives more."""
PARTS, LEAST_HOLD = 3, 0.95
"""In each part of its clip, a pulse has this prominence. A workout's bursts each have their own."""
WAITING, MOST_WAITING = 0.35, 0.15
"""Below that share of its mean speed a body waits. Dancers do for a tenth of the time at most,
and a kata, whose strikes may be as regular, for a fifth."""
SURE_PROMINENCE = 3.5
"""A clip with this much has a pulse, even if its dancer waits through a part of it."""
DRIFT_SECONDS = 2.0
"""The deviation of the window in which the phase is read. Dancers drift over a few bars."""
LANDING = 4.0
"""How much more surely a dip in limb speed marks the beat than the bottom of a bounce does."""
DIP_BEATS = 0.17
"""How long after the beat a bounce is lowest, as the knees give. Street dances have 0 to 0.4."""
BOUNCE_SAMPLES = 10
"""The blur of a bounce: less than a bar, so that one deep drop off the beat shows where it is."""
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
    """(samples, 2): phasors of the bounce on each beat, and in twos. A pure one has size 1."""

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
    if not (tempo := tempo or _steady_tempo(clip, signals)):
        return None
    if clip.period:
        count = max(round(tempo / 60 * clip.period), 1) / clip.period * seconds
    else:
        count = _tracked(signals, tempo / 60 * seconds)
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


def _steady_tempo(clip: Motion, signals: Array) -> float:
    """The tempo that stands out most, or 0 if it does so too little, or not all the way through."""
    tempi, prominence = _prominences(signals)
    best, seconds = prominence.argmax(), len(signals) / RATE
    independent = float(np.mean([_independent(kind) for kind in np.split(signals, 2, 1)]))
    chance = max(SURE_SECONDS / (seconds * independent), 1) ** 0.5
    if prominence[best] < 1 + (LEAST_PROMINENCE - 1) * chance:
        return 0.0
    if prominence[best] > SURE_PROMINENCE:
        return float(tempi[best])
    held = min(_prominences(part)[1][best] for part in np.array_split(signals, PARTS))
    waits = (clip.liveliness < WAITING * clip.liveliness.mean()).mean()
    return float(tempi[best]) if held >= LEAST_HOLD and waits <= MOST_WAITING else 0.0


def _independent(signals: Array) -> float:
    """How many independent signals some are worth: the participation ratio of their covariance."""
    covariance = signals.T @ signals
    return max(float(np.trace(covariance) ** 2 / ((covariance**2).sum() + 1e-12)), 1)


def _prominences(signals: Array) -> tuple[Array, Array]:
    """Some tempi, and how far the multiples of each stand out from the spectrum around them."""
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
    return np.exp(tempi), scores


def _tracked(signals: Array, steady: Array) -> Array:
    """A steady count, with the dance's drift as its beats or its half-beats show that.

    A weak pulse can slip a beat, so each drift is judged by the multiples that did not show it.
    """

    def fit(count: Array, but: int) -> float:
        turns = np.exp(2j * np.pi * np.outer([n for n, _ in COMB if n != but], count))
        return float((np.abs(turns @ signals) ** 2).sum()) + 1e-9

    counts = {n: steady + _drift(signals, n * steady) / n for n in (1, 2)}
    gains = {n: fit(count, n) / fit(steady, n) for n, count in counts.items()}
    best = max(gains, key=gains.__getitem__)
    return counts[best] if gains[best] > 1 else steady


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
    dip = _trough(rise, count) * turns
    # Limbs land on the off-beat too, so the dip's lag says which of the two is the beat.
    lagged = (LANDING * limbs + dip * np.exp(-2j * np.pi * DIP_BEATS)).real
    is_near = (turns * turns[lagged.argmax()].conj()).real > 0
    return float(fractions[is_near][(LANDING * limbs + dip).real[is_near].argmax()])


def _bounces(rise: Array, count: Array) -> Array:
    """`Pulse.bounces`."""
    local = [
        spread(rise * np.exp(2j * np.pi * beats), BOUNCE_SAMPLES) for beats in (count, count / 2)
    ]
    return np.stack(local, 1) * 2**0.5 / (rise.std() + 1e-12)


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
