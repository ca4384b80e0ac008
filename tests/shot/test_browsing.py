"""The browser of moves, and the timeline's drags, copies and names."""

import bpy
import numpy as np
import pytest

import material
import stage
from mamm.blender.properties import snapshot
from mamm.job.session import session
from mamm.job.tools import audition, browsing
from mamm.ui.timeline import caption
from playing import joints

ops = bpy.ops.mamm


def state():
    return bpy.context.window_manager.mamm


def plays(take, card):
    return np.isin(take.source_frames(), range(card.first, card.last + 1)).sum()


def test_the_cards_cover_the_clips_and_are_cut_where_they_are_calm(scene, dancer):
    ops.browse_moves()
    cards = session.browser.every
    assert [card.first for card in cards[1:]] == [card.last + 1 for card in cards[:-1]]
    assert (cards[0].first, cards[-1].last) == tuple(bpy.data.actions["Dance"].frame_range)
    speed = np.linalg.norm(np.diff(joints(dancer), axis=0), axis=2).mean(1)
    assert speed[[card.first - 1 for card in cards[1:]]].mean() < 0.6 * speed.mean()
    assert np.ptp(browsing.figure_of(dancer, cards[3])[..., 1]) > 0.5


def test_a_name_is_stored_searched_for_and_shown_on_the_timeline(dancer):
    take = stage.align(dancer, length=200)
    ops.browse_moves()
    move = take.moves[0]
    middle = (move.source_start + move.source_end) / 2
    number = next(n for n, card in enumerate(session.browser.every) if middle <= card.last)
    state().page = number // 8 + 1
    state().tiles[number % 8].name = "Big Kick"
    assert caption(move).startswith("Big Kick")
    state().search = "kick"
    assert session.browser.page == [session.browser.every[number]]
    state().tiles[0].name = ""
    assert not (dancer.mamm.named_moves or session.browser.page)


def test_a_ban_changes_only_the_moves_that_played_it(dancer):
    before = stage.align(dancer, length=600)
    ops.browse_moves()
    number, card = max(enumerate(session.browser.page), key=lambda pair: plays(before, pair[1]))
    played = np.array(before.source_frames())
    banned = np.isin(played, range(card.first, card.last + 1))
    spans = [slice(move.frame_start - 1, move.frame_end) for move in before.moves]
    others = [span for span in spans if not banned[span].any()]
    state().tiles[number].banned = True
    after = stage.align(dancer)
    assert not plays(after, card)
    assert others
    assert all((played == after.source_frames())[span].all() for span in others)


def test_a_clip_that_is_banned_whole_is_never_played_and_the_last_is_refused(waver):
    for name in ("Walking_A", "Wave"):
        waver.mamm.add_clip(bpy.data.actions[name])
    ops.browse_moves()
    *walks, _ = state().tiles[: len(session.browser.page)]
    for tile in walks:
        tile.banned = True
    assert {move.action.name for move in stage.align(waver, length=90).moves} == {"Wave"}
    state().tiles[len(walks)].banned = True
    with stage.refused("Every move is banned"):
        ops.align()


def test_a_favoured_move_is_played_more(scene):
    rig = stage.dancer(material.improvisation(1500))
    ops.browse_moves()
    card, counts = session.browser.page[5], []
    for state().tiles[5].favoured in (False, True):
        counts.append(
            sum(plays(stage.align(rig, length=300, seed=seed), card) for seed in range(4))
        )
    assert 600 > counts[1] > counts[0] + len(card) * 2


@pytest.mark.parametrize("has_take", [False, True])
def test_what_is_pointed_at_plays_and_leaves_nothing_behind(scene, waver, has_take):
    if has_take:
        stage.align(waver, length=120)
    waver.mamm.add_clip(bpy.data.actions["Wave"])
    scene.frame_set(20)
    ops.browse_moves()
    before = stage.everything(), snapshot(waver.mamm)
    frames = browsing.try_out(scene, waver, session.browser, session.browser.page[0])
    assert frames.start == (20 if has_take else 1)
    assert joints(waver, [frames.start + 30])[..., 2].max() > 1.8
    audition.end()
    scene.frame_set(20)
    assert (stage.everything(), snapshot(waver.mamm)) == before


def test_a_move_is_put_on_the_timeline_and_copied_and_pasted(scene, dancer):
    take = stage.align(dancer, length=300)
    ops.put_move(frame=50, action="Dance", source_frame=400, length=40)
    assert take.source_frames()[49:89] == list(range(400, 440))
    ops.copy_move(frame=60)
    other = stage.align(dancer, seed=9)
    scene.frame_set(280)
    ops.paste_move()
    assert other.source_frames()[279:] == list(range(400, 421))


def test_a_dragged_move_slides_or_changes_places_and_plays_as_it_did(dancer):
    take = stage.align(dancer, length=400)
    for frame in (1, 101, 201, 301):
        ops.put_move(frame=frame, action="Dance", source_frame=600 - frame, length=100)

    def laid():
        return [(move.frame_start, move.source_start) for move in take.moves]

    ops.shift_move(frame=101, to=121)
    assert laid() == [(1, 599), (121, 499), (221, 419), (301, 299)]
    ops.shift_move(frame=121, to=290)
    assert laid() == [(1, 599), (121, 419), (201, 299), (301, 499)]
    ops.shift_move(frame=301, to=-5)
    assert laid() == [(1, 499), (101, 599), (221, 419), (301, 299)]
    assert state().move_frame == 1
    steps = np.linalg.norm(np.diff(joints(dancer), axis=0), axis=2).max(1)
    assert steps.max() < 0.35


def test_takes_are_named_by_what_differs_and_two_are_compared(dancer):
    stage.align(dancer, length=200)
    stage.align(dancer, seed=3)
    stage.align(dancer, continuity=0.8, loop=True)
    ops.redo_range(start=50, end=120)
    stage.align(dancer, seed=7, take_count=2)
    names = [take.action.name.removeprefix("Dance: ") for take in dancer.mamm.takes]
    assert names == [
        *("Dance more", "seed 3", "loop, long moves 0.8", "50-120"),
        *("seed 7", "seed 7, version 2"),
    ]
    dancer.mamm.take_index = 1
    dancer.mamm.take_index = 4
    for expected in (1, 4, 1):
        ops.compare_takes()
        assert dancer.mamm.take_index == expected
