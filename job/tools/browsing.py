"""The clips' moves, for the browser: what there is, what is marked, and what a click would do."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from bpy.types import Action, Object, Scene

from ...blender import fps_of, setup_of
from ...blender.animation import actions, curves
from ...blender.properties import Moment, Setup, by_uid
from ...blender.properties.source import NamedMove
from ...blender.read.figure import stick_figures
from ...core.errors import MammError
from ...core.maths import Array, evenly, smooth
from ..inputs.keyed import curves_of
from . import audition
from .editing import Editor, move_number

MOVE_SECONDS = 2.5
"""About the length of a move of a take. A longer clip is cut near each multiple of it."""
CURVES_READ = 8
"""Of a clip's, to find its calm moments. All of them would take seconds for a library."""
POSES = 5
"""Of a move, from which the one that is least like its first is pictured."""


@dataclass(frozen=True)
class Card:
    """Some frames of an action, which is known by its session id."""

    action: int
    title: str
    first: int
    last: int
    mirrored: bool = False

    def __len__(self) -> int:
        return self.last + 1 - self.first

    @property
    def start(self) -> Moment:
        """Its first pose, or a refusal."""
        if not isinstance(action := by_uid(self.action), Action):
            raise MammError(f'"{self.title}" has been deleted.')
        return Moment(action, self.first, self.mirrored)


@dataclass
class Browser:
    """What the open browser shows, and for which rig."""

    rig: int
    frame: int
    """Where on the timeline a move would go."""
    swaps: bool
    """Whether it would take the place of the move there, or else play for its own length."""
    every: list[Card]
    fitting: list[Card]
    page: list[Card] = field(default_factory=list)
    pages: int = 1


def cards_of(scene: Scene, rig: Object) -> list[Card]:
    """The moves of a rig's clips, in order. It reads a few curves, and poses no bone."""
    setup, found = setup_of(rig), list[Card]()
    parts = {clip.action: (clip.start, clip.end) for clip in setup.clips if clip.use_range}
    is_cast = (take := setup.active_take) and take.leading != take
    played = [clip.action for clip in take.clips if clip.action] if take and is_cast else []
    for action in dict.fromkeys(played or setup.source_actions()):
        first, last = parts.get(action) or map(round, action.frame_range[:])
        cuts = _calm_cuts(action, rig, range(first, last + 1), MOVE_SECONDS * fps_of(scene))
        spans = {(a, b - 1) for a, b in pairwise([first, *cuts, last + 1])}
        spans |= {(move.start, move.end) for move in setup.named_moves if move.action == action}
        for span in sorted(spans):
            title = action.name.rpartition("|")[2] + f" {span[0]}" * (len(spans) > 1)
            found.append(Card(action.session_uid, title, *span))
    return found


def _calm_cuts(action: Action, rig: Object, frames: range, usual: float) -> Iterator[int]:
    if (count := round(len(frames) / usual)) < 2:
        return
    slot = actions.slot_written_for(action, rig) or next(iter(action.slots), None)
    played = curves.curves_in(action, slot)
    speed = np.zeros(len(frames))
    for number in evenly(len(played), CURVES_READ) if played else ():
        times, values = curves.key_values(played[number]).T
        steps = np.abs(np.gradient(np.interp(frames, times, values)))
        speed += np.nan_to_num(steps / (steps.mean() + 1e-9))
    speed, reach = smooth(speed, usual / 30), round(usual / 4)
    for row in np.arange(1, count) * len(frames) // count:
        yield frames[row - reach + int(speed[row - reach : row + reach + 1].argmin())]


def named_move(setup: Setup, card: Card) -> NamedMove | None:
    """What the user has said of a card, if anything."""
    alike = (m for m in setup.named_moves if (m.start, m.end) == (card.first, card.last))
    return next((m for m in alike if m.action and m.action.session_uid == card.action), None)


def mark(setup: Setup, card: Card, name: str, favoured: bool, banned: bool) -> None:
    """Name a card, favour it or ban it. With none of these, nothing is stored."""
    move = named_move(setup, card) or setup.named_moves.add()
    move.action, move.start, move.end = card.start.action, card.first, card.last
    move.name, move.favoured, move.banned = name * (name != card.title), favoured, banned
    if not (move.name or favoured or banned):
        setup.named_moves.remove(list(setup.named_moves).index(move))


def figure_of(rig: Object, card: Card) -> Array:
    """A card's most telling pose, as a stick figure."""
    frames = np.linspace(card.first, card.last, POSES).round().astype(int).tolist()
    assert card.start.action
    played = curves_of(card.start.action, (rig,))
    figures = stick_figures(rig, played, frames, setup_of(rig).rest_values())
    lines = figures[np.square(figures - figures[0]).sum((1, 2, 3)).argmax()]
    return np.asarray(lines * (-1 if card.mirrored else 1, 1))


def try_out(scene: Scene, rig: Object, browser: Browser, card: Card) -> range:
    """Have the rig play a card until `audition.end`, in its place if it can. Gives its frames."""
    take, start = setup_of(rig).active_take, card.start
    if take and take.moves and browser.frame in take.frames:
        editor, frames = Editor(scene, take), range(browser.frame, browser.frame + len(card))
        try:
            if browser.swaps:
                frames = take.moves[move_number(take, browser.frame)].frames
                moves = editor.swapped(browser.frame, *start)
            else:
                moves = editor.put(browser.frame, start, card.last, len(card))
            audition.begin(take, lambda copy: editor.audition(moves, copy))
        except MammError:
            pass  # It does not fit there, and a click will say why. It can still be seen.
        else:
            return range(frames.start, min(frames.stop, take.frames.stop))
    assert start.action
    audition.begin_clip(rig, start.action)
    return range(card.first, card.last + 1)
