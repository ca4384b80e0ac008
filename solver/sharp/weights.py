"""Every price that the search pays, in one table.

The unit is the *second of following*: what the objective loses when, for one second, the result's
correlation with its control is lower by 1. So a cut that costs 0.05 must raise the correlation by
0.05 for a second, or by 0.01 for five. A price marked "a second" is paid for as long as it holds.
"""

import math
from typing import NamedTuple

import numpy as np

from ...core.edit import transitions
from ...core.maths import Array
from ...core.model.motion import ABRUPT


class Rut(NamedTuple):
    """The price of the seconds that repeat within a window. One move may, but not several."""

    mild: float
    """For each of the first seconds."""
    steep: float
    """What that gains as they grow from one of `knee` to the other."""
    knee: tuple[float, float] = (0.0, 1.0)

    def slope(self, staleness: Array) -> Array:
        """The derivative of `price`."""
        return np.interp(staleness, self.knee, (self.mild, self.mild + self.steep))

    def price(self, staleness: Array) -> Array:
        """For each of some stalenesses."""
        (low, high), bent = self.knee, staleness.clip(*self.knee)
        excess = (bent - low) ** 2 / (2 * (high - low)) + (staleness - high).clip(0)
        return self.mild * staleness + self.steep * excess


class Style(NamedTuple):
    """The prices that differ between a dance in step, a walk on a route, and the rest."""

    pose: float
    """Times GAP and MID_PHRASE."""
    short: tuple[float, float, float]
    """For a steady move that reaches each of SHORT_SHARES, and not the next. As for a cut."""
    evenness: float
    """A second, times Use All Moves, times the logarithm of a frame's use over its fair share."""
    worn: float
    """Likewise, times the square of a frame's use beyond WORN_FROM."""
    rut: Rut
    off_bar: float
    """Times On the Beat, for a cut that is not on a bar line. As for a cut."""
    free_energy: float
    """The logarithm of limb speed over the source's that costs nothing."""
    longest_fade: float
    """In seconds. A transition is longer only where it would otherwise pop."""
    accent: float = ABRUPT
    """Times the usual acceleration: an impact that a fade slides off, where it has the room."""
    impact: float = 0.036
    """For each side of a cut that is beside a strike or a landing, which a fade would blur."""
    stutter: tuple[float, float] = (0.3, 3.0)
    """For a cut back over frames that have just played, and the seconds at which that ends."""
    stance: float = 0.0
    """How much more the gap between the feet counts. A planted foot keeps it until it steps."""
    hop: float = 0.0
    """For a cut to another clip. As for a cut."""
    taste: float = 0.13
    """The deviation of a seed's liking for each phrase. With less, two seeds share most frames."""
    on_bars: bool = False
    """Whether cuts fall on bar lines, with fades that cannot be drawn out."""


FREE = Style(
    pose=1.45,
    short=(0.5, 0.17, 0.14),
    evenness=0.45,
    worn=1.1,
    rut=Rut(0.0, 0.3, (4.0, 20.0)),
    off_bar=0.7,
    free_energy=0.14,
    longest_fade=transitions.LONGEST,
)
UNCONDITIONED = FREE._replace(impact=0.6)
"""With no control, there is nothing to gain that is worth a broken impact."""
OUT_OF_STEP = FREE._replace(pose=2.0)
"""Under music that its source keeps no time with. Cuts gain little there, so they should hide."""
DRIFTING = FREE._replace(pose=3.0, longest_fade=0.5)
"""A dance that is steered along a way bends its legs already, so its fades must mix like poses."""
IN_STEP = Style(
    pose=0.3,
    short=(0.58, 0.32, 0.15),
    evenness=0.1,
    worn=0.05,
    rut=Rut(0.1, 2.0, (5.0, 10.0)),
    off_bar=2.4,
    free_energy=0.35,
    longest_fade=0.37,
    stutter=(0.9, 11.0),
    stance=7.0,
    hop=0.48,
    taste=0.05,
    on_bars=True,
)
"""A bar line marks a change of step, a dancer repeats a bar, and the tempo sets the energy. A fade
that outlasts a beat would blur two. With no ruts, one choice changes all that follow it."""
MARKED = IN_STEP._replace(pose=0.5, stutter=(0.38, 11.0), stance=0.0, taste=FREE.taste)
"""A dancer who has to keep to a mark or a way has too few cuts to spare any for its stance."""
_DUET = FREE._replace(pose=3.5, accent=3.0, stance=1.0, impact=0.3)
_DUET_IN_STEP = MARKED._replace(
    pose=1.5, accent=3.0, stance=3.0, rut=Rut(0.05, 1.0, (5.0, 12.0)), impact=0.3, longest_fade=0.5
)
DUETS = {FREE: _DUET, OUT_OF_STEP: _DUET, MARKED: _DUET_IN_STEP}
"""A gap is a mean over two bodies, and shows on either, in their feet and in what is between.
A pair has few places to cut, and so must come back to them sooner."""
ON_FOOT = Style(
    pose=2.0,
    short=(0.58, 0.22, 0.13),
    evenness=0.1,
    worn=0.0,
    rut=Rut(0.0, 0.0),
    off_bar=0.25,
    free_energy=math.inf,
    longest_fade=0.5,
)
"""The way sets the gait, which goes round as it must. A poor join shows as a slip, and a fade
should be over within a step."""

# Cuts. `cut_scale` multiplies these.
CUT = 0.003
"""For any cut, however well it is hidden."""
GAP = 0.016
"""For a cut between poses that lie one join unit apart, and by the square for others."""
MID_PHRASE = 0.007
"""For each side of a cut that is in the thick of a phrase. At a phrase's end it is nothing."""
SKIP_SECONDS = 0.9
"""A skip ahead by less than this shows as a lurch, and pays `stutter` too."""
ABRUPT_END = 1.5
"""For a cut at a clip's end where that jolts, as an attack from rest does. No fade hides it."""
DROPPED = 2.0
"""Times `impact`: for leaving a clip of one action before its impact, or entering it after."""
BROKEN_CYCLE = 1.0
"""For a cut from a cycle to itself, which shows as a limp."""
STUMBLE = 0.2
"""For a cut that loses a sixth of the dance's beat, and by the square for others."""
MID_PHRASE_HOP = {2: 2.0, 4: 1.2, 8: 0.4}
"""Times `hop`: more, where that cut is not a multiple of so many bars into its section."""
SPEED_CHANGE = 0.14
"""For going on at another speed, which shows less than a cut."""
SHORT_SHARES = (0.0, 0.35, 0.65, 1.0)
"""Of `whole_seconds`. A move that reaches the last is not short."""
RICH_SHORT, RICH_SECONDS = 0.22, (60.0, 600.0)
"""More for a short move in step, as its source grows from one length to the other. The more bars
there are, the more often one of them happens to suit a single bar of the song."""
DRAWN = 0.4
"""Times `whole_seconds`, for a sketch, a wave, a motion or a route, which turn sooner."""
OFF_BEAT = 0.15
"""Times On the Beat: for a cut that is not on a beat."""
OFF_PHRASE = {2: 0.035, 4: 0.006, 8: 0.006}
"""Times `off_bar`: for a cut that is not a multiple of so many bars into its section."""
NEW_SECTION = 0.1
"""Times On the Beat: the reward for a cut where a section begins."""

# Cuts, whatever Long Moves is.
SWITCH = 0.5
"""For a cut across a change between IK and FK, which a fade cannot hide."""
BROKEN_HIT = 16.0
"""For a cut in a hit's wind-up, or in a first or a last move. Only a lack of frames is worth it."""
ANY_CUT = 4.0
"""The most that a cut costs. A long enough transition joins any two poses."""

# Speed, a second.
SPEED = 1.0
"""Times the cubed logarithm of the speed, since a tenth hardly shows; in proportion to BRISK."""
BRISK = 0.3
"""Body heights a second. Slow moves bear retiming, and fast ones lose their weight."""
STRETCH = 25.0
"""Times the squared logarithm of the speed that keeps a song's tempo. A tenth costs 0.23."""
UNPULSED = 0.3
"""For a clip with no pulse, among clips that keep the song's."""
PACE = 0.5
"""Under a wave: the reward for the logarithm of the speed, times that of the pace it asks for."""
IDLE_SPEED = 20.0
"""Times SPEED, under a control that keeps no time, where a speed serves only to meet a pin."""

# The use of the source, a second.
WEIGHT = 0.9
"""Times Use All Moves: the reward for the logarithm of a clip's weight."""
WORN_FROM = 2.0
"""Fair shares, beyond which a frame is worn."""
RUT_SECONDS = (20.0, 40.0)
"""The window in which steps are remembered: half the source's length, within these limits."""
BORROWED = (0.1, 0.3)
"""For playing, elsewhere, the steps of a phrase that returns; and those of a whole chorus."""
CHORUS_SECONDS = 7.0
"""A passage that lasts this long is a chorus."""
ENERGY = 1.4
"""Times the squared logarithm of limb speed over the source's, beyond `free_energy`."""
STILLNESS = {"sharp": 0.05, "blend": 1.0}
"""For the source's stillest frames: the cheapest way to match a control that changes little.
A whole move passes through them, but a blend can stay there."""
UNCONDITIONED_STILLNESS = 0.1
"""The least of that with no control, which could ask for none."""
GLITCH = 6.0
"""For frames in which a capture lost a joint. A wild pose can follow very well, so this is high."""
STANDSTILL = 1.0
"""More, for frames in which the limbs all but stop, as before an actor's cue."""

# Variety, a second.
REPEAT = 1.4
"""For a pose like the one that an earlier take has at that moment."""
DIVERSITY = 0.4
"""The same, among takes that are solved together. Two then share 4% of their frames."""
TWINS = (0.1, 10.0)
"""For playing the moment that another of a crowd does; and more by the square of how often."""
WANDERING = 0.15
"""With no control, the weight of following a random walk: for variety, and never a bad join."""
OPENING = (2.0, 0.2)
"""For opening outside the seed's share of the source; and the same from standing, as a route or a
song starts, since few moments suit that."""

# What the user asks for, a second.
FORBIDDEN = 400.0
"""For playing, under a bound label, what it is not bound to. It outweighs any cut."""
TRESPASS = 2.0
"""For playing, under a free label, what another is bound to."""
KEYFRAME = 2.0
"""Times a soft keyframe's strength, for each mean distance from its pose, squared."""
FAVOUR = 0.2
"""The reward for a favoured move. Half of it often fails to bring one in; twice lets it rule."""
AVOID = 12.0
"""Times its strength, for showing a pose that is to be kept out."""
PULSE = 1.2
"""Times On the Beat: for a dance whose beat is a quarter of a beat from the song's."""
BOUNCE = 0.5
"""Times On the Beat: the reward for steps that keep the dance's bounce, as its breaks do not."""
GROOVE = 1.3
"""Times On the Beat: the same for a whole clip, among others."""
PAIRS = 0.55
"""Times On the Beat: the reward for a bounce in twos that is on the strong beats."""
BEAT = 0.08
"""Times On the Beat: the reward for an accent on a downbeat."""
STRESS = 4.0
"""Times that, for one on a stressed syllable."""
WEAK_BEAT = 0.5
"""The share of that for the other beats."""
LIVELINESS, CLEAR_ENERGY = 12.0, 0.26
"""Times the logarithm by which limb speed falls short of the energy asked for. Following is blind
to which way round calm and lively go, so this has to outweigh it. It is paid in full from the
second logarithm, as for music that is 7.5 dB quieter, and falls by the fifth power below that."""
VOICE = 0.75
"""The reward for each deviation of liveliness, times a voice's energy less 1: every word counts."""
BLEND_ENERGY = 6.0
"""The same for a blend under any other control, times the energy's logarithm and its size."""
BLEND_PULL = (2.5, 0.35)
"""Times either, toward calm and toward lively. Drawn hard to one lively patch, a blend freezes."""
HIT = 20.0
"""Times BEAT: the reward for an accent on a hit, which is worth a few cuts."""
HIT_STOP = 1.5
"""How much of that is lost for each unit of speed left in the limbs. A hit should stop dead."""
SLOWED = 3.0
"""While a dance gathers speed, by the square of how brisk its move is. It shows as slow motion."""
UNSTEADY = 40.0
"""For a first or a last pose, by the fourth power of `Database.unsteadiness`. A quiet opening or
ending is unlike the rest of its song, and would be given the wildest."""
STANCE = 0.04
"""Once, as a song starts, for each unit of `Database.restlessness`."""
RESTLESS = 0.05
"""In a pause, for each unit of `Database.restlessness`."""
STRIDE, TURN = 2.0, 0.25
"""On a route: for missing its speed by a body height a second, or its turn by a radian, squared."""
CROSSING = 2.0
"""For a dance that must drift at a body height a second, squared, over how much it moves anyway."""
STRAIN = 0.15
"""For steering that is about to show, and by its square."""
FLYING_START = 1.0
"""Once, for beginning or ending a way in full stride, if the source can stand."""
AWAY = 0.1
"""To stay: for standing a radius from home, or facing a radian away, squared."""
SPEAKER_TURNED = 1.5
"""The second, for a speaker, who talks to somebody."""
DRIFT = 0.3
"""To stay: for a cut that shifts the body by as much, squared."""


def cut_scale(continuity: float) -> float:
    """What Long Moves does to the prices of cuts."""
    return float(30 ** (continuity - 0.5))


def whole_seconds(continuity: float) -> float:
    """The length from which a move counts as whole, by Long Moves: 0.5 s, 2.65 s or 4.8 s."""
    return 0.5 + 4.3 * continuity
