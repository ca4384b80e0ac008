"""The browser of moves: a pop-up of pictures, each of which plays on the rig when pointed at."""

import math
from contextlib import ExitStack, suppress

import bpy
import numpy as np
from bpy.types import Event, Object, Region, UILayout, Window

from ..blender import Context, Outcome, current_context, props, setup_of, untyped, window_state
from ..blender.properties import by_uid
from ..blender.properties.scene import Tile, WindowState
from ..blender.registering import add_handler, start_timer, stop_timer
from ..core.errors import MammError, explained
from ..job.inputs.obstacles import EDIT_OBSTACLES, played_obstacle
from ..job.session import session
from ..job.tools import browsing, thumbnails
from ..job.tools.browsing import Browser, Card
from ..job.tools.editing import Editor, selected_move
from ..operators.base import TRANSIENT, RigOperator, required_rig
from .trial import Trial

COLUMNS, ROWS = 4, 2
TILE_UNITS = 4.5
"""A picture's height, in rows of buttons. The pop-up has to leave the character in view."""
WIDTH = 520
"""In pixels, at an interface scale of 1."""
TICK_SECONDS = 0.03


class _Open:
    """The pop-up, while it is open."""

    window: Window
    region: Region | None = None
    pointed: Card | None = None
    trial = Trial()
    message = ""


class MAMM_OT_browse_moves(RigOperator, bpy.types.Operator):
    """See the clips' moves as pictures. Name, favour or ban them, or put one on the timeline"""

    bl_options = {"INTERNAL"}

    swap: props.flag("Swap", "Choose one in place of the selected move", options=TRANSIENT)

    obstacles = (played_obstacle,)

    @classmethod
    def description(cls, context: Context, properties: "MAMM_OT_browse_moves") -> str:
        return "See the moves that fit in this one's place, and choose one" * properties.swap

    def perform(self, context: Context, rig: Object) -> None:
        scene, take, fitting = context.scene, setup_of(rig).active_take, list[Card]()
        swaps = self.swap and not any(obstacle(scene, rig) for obstacle in EDIT_OBSTACLES)
        frame = scene.frame_current
        if take and swaps:
            frames = take.moves[selected_move(take)].frames
            frame, offers = frames.start, Editor(scene, take).offers(frames.start, COLUMNS * ROWS)
            fitting = [
                Card(clip.session_uid, f"{clip.name} {at}", at, at + len(frames) - 1, mirrored)
                for clip, at, mirrored in offers
                if clip
            ]
        session.browser = Browser(
            rig.session_uid, frame, swaps, browsing.cards_of(scene, rig), fitting
        )
        window_state().search, window_state().shelf = "", "FITTING" if fitting else "ALL"

    def invoke(self, context: Context, event: Event) -> Outcome:
        close()
        if (outcome := super().execute(context)) != {"FINISHED"}:
            return outcome
        self._is_open = True
        start_timer(tick, TICK_SECONDS)
        return untyped(context.window_manager).invoke_popup(self, width=WIDTH)

    def execute(self, context: Context) -> Outcome:
        if getattr(self, "_is_open", False):  # Blender runs this as a pop-up closes.
            close()
            return {"FINISHED"}
        return super().execute(context)

    def cancel(self, context: Context) -> None:
        close()

    def check(self, context: Context) -> bool:
        return True

    def draw(self, context: Context) -> None:
        if session.browser and context.window and self.layout:
            _Open.window, _Open.region = context.window, context.region_popup
            paint(self.layout, session.browser, required_rig(context))


def paint(layout: UILayout, browser: Browser, rig: Object) -> None:
    """The search, a page of tiles, and a line on what a click does."""
    state, row = window_state(), layout.row()
    row.prop(state, "search", text="", icon="VIEWZOOM")
    shelves = row.row(align=True)
    for shelf in ("FITTING", "ALL", "MARKED")[not browser.fitting :]:
        shelves.prop_enum(state, "shelf", shelf)
    grid = layout.grid_flow(row_major=True, columns=COLUMNS, even_columns=True, even_rows=True)
    for number in range(COLUMNS * ROWS):  # Empty cells too, or it would shrink from the pointer.
        cell = grid.column(align=True)
        cell.ui_units_y = TILE_UNITS + 1
        if number < len(browser.page):
            _paint_tile(cell, state.tiles[number], _icon_name(rig, browser.page[number]))
        else:
            cell.label()
    does = "swap it in" if browser.swaps else f"put it at frame {browser.frame}"
    row = layout.split(factor=0.76)
    hint = f"Point at a move to play it. Click to {does}." if browser.page else "There is none."
    row.label(text=_Open.message or hint, icon="ERROR" if _Open.message else "NONE")
    if browser.pages > 1:
        row.prop(state, "page", text=f"Page (of {browser.pages})")


def _paint_tile(cell: UILayout, tile: Tile, icon_name: str) -> None:
    # A picture takes no clicks, so it gets no height of its own, and a button lies over it.
    under = cell.column()
    under.ui_units_y = 0.01
    under.template_icon(icon_value=thumbnails.icon_of(icon_name), scale=TILE_UNITS)
    over = cell.column()
    over.scale_y = TILE_UNITS
    over.prop(tile, "picture", text=" ", toggle=True, emboss=False)
    row = cell.row(align=True)
    row.prop(tile, "name", text="")
    row.prop(tile, "favoured", text="", icon="SOLO_ON" if tile.favoured else "SOLO_OFF")
    row.prop(tile, "banned", text="", icon="CANCEL")


def tick() -> float | None:
    """Play what is pointed at, and draw one missing picture, so that Blender never stalls."""
    browser, context = session.browser, current_context()
    if not (browser and isinstance(rig := by_uid(browser.rig), Object)):
        close()
        return None
    if not _Open.region:
        return TICK_SECONDS
    try:
        card = _pointed(context, browser)
    except TypeError:  # Its region has gone, and no word came of that.
        close()
        return None
    if card != _Open.pointed:
        _Open.pointed = card
        _Open.trial.end()
        with suppress(MammError), explained():
            if card:
                _Open.trial.loop(_Open.window, browsing.try_out(context.scene, rig, browser, card))
    elif bare := next(
        (c for c in browser.page if not thumbnails.icon_of(_icon_name(rig, c))), None
    ):
        lines = np.zeros((1, 2, 2))
        with suppress(MammError):
            lines = browsing.figure_of(rig, bare)
        thumbnails.new_icon(lines, _icon_name(rig, bare))
        _Open.region.tag_refresh_ui()
    return TICK_SECONDS


def close(*_: object) -> None:
    """Leave the rig and the playhead as they were."""
    _Open.trial.end()
    _Open.region, _Open.pointed, _Open.message, session.browser = None, None, "", None


def _pointed(context: Context, browser: Browser) -> Card | None:
    with context.temp_override(window=_Open.window, region=_Open.region):
        owner, path, _ = untyped(context).property or (None, "", 0)
    if not (owner and path.endswith(".picture")):
        return None
    return browser.page[owner.path_resolve(path.removesuffix(".picture")).number]


def _icon_name(rig: Object, card: Card) -> str:
    return f"{rig.session_uid} {card}"


def _shown() -> tuple[Browser, Object] | None:
    rig = by_uid(session.browser.rig) if session.browser else None
    return (session.browser, rig) if session.browser and isinstance(rig, Object) else None


def _turn_page() -> None:
    """Fill the tiles with the cards that the search, the shelf and the page ask for."""
    if not (shown := _shown()):
        return
    (browser, rig), state, size = shown, window_state(), COLUMNS * ROWS
    cards = browser.fitting if state.shelf == "FITTING" else browser.every
    marks = {
        (m.action and m.action.session_uid, m.start, m.end): m for m in setup_of(rig).named_moves
    }
    pairs = [(card, marks.get((card.action, card.first, card.last))) for card in cards]
    words = state.search.casefold().split()
    pairs = [
        (card, mark)
        for card, mark in pairs
        if (mark or state.shelf != "MARKED")
        and all(word in f"{card.title} {mark.name if mark else ''}".casefold() for word in words)
    ]
    browser.pages = max(math.ceil(len(pairs) / size), 1)
    if state.page > browser.pages:
        state.page = browser.pages
    pairs = pairs[(state.page - 1) * size :][:size]
    browser.page = []  # So that the tiles are not taken to have been changed by hand.
    for number, (card, mark) in enumerate(pairs):
        tile = state.tiles[number] if number < len(state.tiles) else state.tiles.add()
        tile.number, tile.name = number, (mark and mark.name) or card.title
        tile.favoured, tile.banned = bool(mark and mark.favoured), bool(mark and mark.banned)
    browser.page = [card for card, _ in pairs]


def _mark(tile: Tile) -> None:
    if not (shown := _shown()) or tile.number >= len(shown[0].page):
        return
    browser, rig = shown
    card = browser.page[tile.number]
    was = browsing.named_move(setup_of(rig), card)
    # The one that has just been turned on wins.
    banned = tile.banned and not (tile.favoured and was and was.banned)
    _Open.trial.end()
    browsing.mark(setup_of(rig), card, tile.name.strip(), tile.favoured and not banned, banned)
    if card not in browser.every:
        browser.every.append(card)
    _turn_page()
    if not bpy.app.background:
        bpy.ops.ed.undo_push(message="Mark Move")


def _take(tile: Tile) -> None:
    """Put a card on the timeline: into the take or, with none there, as a pin for Align."""
    if not (shown := _shown()):
        return
    (browser, rig), ops = shown, untyped(bpy.ops).mamm
    card = browser.page[tile.number]
    _Open.trial.end()
    take, _Open.message = setup_of(rig).active_take, ""
    try:
        assert card.start.action
        asked = {
            "frame": browser.frame,
            "action": card.start.action.name,
            "source_frame": card.first,
        }
        if browser.swaps:
            ops.swap_move("INVOKE_DEFAULT", True, mirrored=card.mirrored, **asked)
        elif take and take.moves and browser.frame in take.frames:
            ops.put_move("INVOKE_DEFAULT", True, length=len(card), **asked)
        else:
            ops.add_pin("EXEC_DEFAULT", True, length=len(card), **asked)
    except (RuntimeError, MammError) as refusal:
        _Open.message = str(refusal).removeprefix("Error: ").strip()


def register(undo: ExitStack) -> None:
    """Have the browser's fields call on it."""
    WindowState.on_browse = lambda: setattr(window_state(), "page", 1)
    WindowState.on_page, Tile.on_mark, Tile.on_click = _turn_page, _mark, _take
    add_handler(undo, close, "load_pre")
    undo.callback(stop_timer, tick)
    undo.callback(close)
