"""The user's corrections to a song's beats, and to the dance's own."""

from fractions import Fraction
from pathlib import Path

import bpy
from bpy.props import EnumProperty

from ...core.formats.beats import LONGEST_BAR, read_beats
from ...core.model import Correction
from .. import props
from ..stubs import GroupMixin

TEMPI = (15.0, 600.0)
"""The beats a minute that may be typed."""
MOST_SCALE = 4.0
"""Two doublings, or two halvings, reach any level at which a tracker may have counted."""
MOST_SHIFT = 4.0
"""A bar, in beats."""
LAST_SECOND = 86_400.0
RATIOS = {"1/4": 4, "1/3": 5, "1/2": 1, "1": 2, "2": 3, "3": 6, "4": 7}
"""With the numbers that files store."""
OF_ONE_SONG = ("beats_file", "tempo", "tempo_scale", "metre", "use_downbeat", "downbeat")


def tempo_property(name: str, description: str) -> object:
    """Beats a minute, where 0 has them found."""
    return props.real(name, description, 0.0, min=0, max=TEMPI[1], step=10)


class Corrections(GroupMixin):
    """The mix-in that holds them. Times are the song's own, so they move with its strip."""

    beats_file: props.text(
        "Beats",
        "A text file with a line for each beat: its seconds, and its number in the bar",
        subtype="FILE_PATH",
        options={"PATH_SUPPORTS_BLEND_RELATIVE"},
    )
    tempo: tempo_property("Tempo", "Steady beats a minute. At 0, they are heard, drift and all")
    tempo_scale: props.real(
        "Tempo Scale",
        "How many beats are counted for each that is heard, or is in the file",
        1.0,
        min=1 / MOST_SCALE,
        max=MOST_SCALE,
    )
    metre: props.whole("Metre", "Beats to a bar. At 0, it is heard", min=0, max=LONGEST_BAR)
    use_downbeat: props.flag("Set Downbeat", "Say where a bar begins")
    downbeat: props.real(
        "Downbeat",
        "The seconds into the song at which a bar begins. The beats move to meet it",
        0.0,
        unit="TIME_ABSOLUTE",
        min=0,
        max=LAST_SECOND,
        step=1,
        precision=3,
    )
    dance_tempo: tempo_property(
        "Dance Tempo", "The beats a minute of each clip that has none of its own. At 0, it is found"
    )
    dance_ratio: EnumProperty(
        name="Per Beat",
        description="The dance's beats, or a cycle's steps, in each beat of the song",
        items=[
            ("AUTO", "Auto", "Whichever changes the dance's speed least", 0),
            *((ratio, ratio, "", number) for ratio, number in RATIOS.items()),
        ],
    )
    dance_shift: props.real(
        "Shift",
        "How much later than it is found the dance's beat falls, in its beats",
        0.0,
        min=-MOST_SHIFT,
        max=MOST_SHIFT,
        step=5,
    )

    @property
    def beats_path(self) -> Path | None:
        """The file of beats, if one is named."""
        path = bpy.path.abspath(self.beats_file, library=self.id_data.library)
        return Path(path) if path else None

    @property
    def ratio(self) -> float:
        """The dance's beats in one of the song's, or 0 for the nearest in tempo."""
        return 0.0 if self.dance_ratio == "AUTO" else float(Fraction(self.dance_ratio))

    def correction(self, start: float) -> Correction:
        """What is said of the beats, in seconds from `start` in the song."""
        times, numbers = read_beats(self.beats_path) if self.beats_path else ([], [])
        return Correction(
            told=tuple(time - start for time in times),
            numbers=tuple(numbers),
            tempo=self.tempo and max(self.tempo, TEMPI[0]),
            scale=1.0 if self.tempo else self.tempo_scale,
            metre=self.metre,
            downbeat=self.downbeat - start if self.use_downbeat else None,
        )

    def forget_song(self) -> None:
        """Drop the corrections that hold for one song only."""
        for name in OF_ONE_SONG:
            self.property_unset(name)
