"""Turns a solution into a take for each of a cast. A lone rig is a cast of one."""

import json
import uuid
from collections.abc import Container, Iterator
from dataclasses import replace

from bpy.types import Object

from ...blender import object_of, setup_of
from ...blender.properties import Take, by_uid, plain
from ...core.bake.notices import Notice
from ...core.cast import sharing, spacing
from ...core.cast.sharing import Role, Share
from ...core.edit import transitions
from ...core.edit.diff import Remake
from ...core.maths import runs
from ...core.model import Edit, Move, Solution, cropped
from .. import digests, takes
from ..request import Cast, Member, Request


def deliver(request: Request, solution: Solution, part: Container[int] | None = None) -> list[Take]:
    """The lead's takes, of which the first plays. Of the others, only a `part` may be baked."""
    if not (cast := request.cast):
        return takes.deliver(request, solution)
    edits = [edit for edit in solution.takes if isinstance(edit, Edit)]
    firsts, given = range(0, len(edits), request.problem.lines), list[Object]()
    try:
        for version, first in enumerate(firsts):
            lead = replace(request, edit=edits[first], version=version)
            shot: list[Take] = []
            for take in _shot(lead, cast, edits[first:][: firsts.step], solution, part):
                shot.append(take)
                given.append(object_of(take))
            _link(shot, (request.into == "base" and shot[0].shot) or uuid.uuid4().hex)
    except BaseException:
        for rig in given if request.into != "base" else ():
            takes.delete(setup_of(rig), len(setup_of(rig).takes) - 1)
        raise
    setup = setup_of(given[0])
    made = shot[:1] if request.into == "base" else list(setup.takes)[-len(firsts) :]
    if len(made) > 1:
        setup.play(made[0])
    return made


def notice_of(take: Take) -> str:
    """What could not be done for a take or, if all was, for the first of its cast with a notice."""
    short = [own for own in take.cast() if own.notice]
    if not short:
        return ""
    whose = f"{object_of(short[0]).name}: " * (short[0] != take)
    return whose + short[0].notice + f" {len(short) - 1} more have notices." * (len(short) > 1)


def _shot(
    lead: Request, cast: Cast, edits: list[Edit], solution: Solution, part: Container[int] | None
) -> Iterator[Take]:
    """Give each of a cast its take of some lines, the lead first."""
    beats, fps = solution.grid.beats * lead.problem.fps, lead.problem.fps
    shares = [Role().shares(cast.sections, cast.delay, beats, fps)]
    requests = [lead]
    for member in cast.members:
        own = member.role.shares(cast.sections, cast.delay, beats, fps)
        shares.append(member.shares if member.request.edit else own)
        pinned = replace(member, request=_pinned(member, shares[-1], lead))
        requests.append(
            replace(pinned.request, edit=member.request.edit or _edit(pinned, own, edits))
        )
    remarks = (
        _keep_apart(requests, [cast.name, *(m.name for m in cast.members)])
        if not cast.is_duet
        else {}
    )
    first: Take | None = None
    for number, request in enumerate(requests):
        if number and part is not None and number not in part:
            continue
        if first:
            under = first.performed() if cast.is_duet else None
            name = f"{request.name[:20]}: {first.action.name}"
            request = replace(request, name=name, plan=replace(request.plan, under=under))
        assert request.edit
        (take,) = takes.deliver(request, replace(solution, takes=(request.edit,)))
        first = first or take
        take.shares = json.dumps(shares[number])
        take.shares_edits = cast.members[number - 1].shares_edits if number else True
        if number in remarks:
            take.set_warnings([*take.warnings(), *remarks[number]])
        yield take


def _link(made: list[Take], shot: str) -> None:
    """Make some takes one shot, which the first leads."""
    made[0].performers.clear()
    for take in made:
        take.shot, take.lead = shot, None if take == made[0] else object_of(made[0])
        if take.lead:
            made[0].performers.add().rig = object_of(take)


def _pinned(member: Member, shares: list[Share], lead: Request) -> Request:
    """One of a cast's request, with the lead's pins wherever it plays the lead's moves."""
    request, pins, stored = member.request, [], []
    for pin, asked in zip(lead.problem.pins, lead.pins, strict=True) if member.shares_edits else ():
        for share in shares:
            if not share.line and share.start <= pin.frame + share.lag <= share.stop - pin.length:
                number, later = member.clips[pin.clip, share.flipped]
                clip, row = request.plan.clips[number], pin.frame + share.lag
                pins.append(replace(pin, frame=row, clip=number, time=pin.time + later))
                own = {"action": plain(by_uid(clip.action_uid)), "mirrored": clip.mirrored}
                stored.append(asked | own | {"frame": request.frames[row]})
    request = request.changed(replace(request.problem, pins=tuple(pins)))
    return replace(request, pins=stored, inputs=digests.with_scene(request.inputs, request.plan))


def _edit(member: Member, shares: list[Share], lines: list[Edit]) -> Edit:
    """What one of a cast plays of some lines, around the moves that it keeps."""
    request, moves = member.request, list[Move]()
    problem, count = request.problem, len(request.frames)
    shares = [share._replace(line=share.line % len(lines)) for share in shares]
    for line in {share.line for share in shares}:
        given = [Share(0, count, line)]
        for move, flipped in sharing.passed_on(
            lines[line].moves, given, shares, count * problem.settings.loop
        ):
            clip, later = member.clips[move.clip, flipped]
            moves.append(replace(move, clip=clip, times=move.times + later))
    if request.base and problem.decided:
        moves = list(cropped(tuple(moves), runs(request.base.update.remake == Remake.MOVES)))
    laid = sharing.laid_over(problem.decided, moves, count)
    return transitions.fitted(laid, replace(problem, decided=()))


def _keep_apart(requests: list[Request], names: list[str]) -> dict[int, list[Notice]]:
    """Give some requests their dodges, in place. Gives a notice for those that still touch."""
    if not all(request.problem.trajectory for request in requests):
        return {}
    cast = [
        spacing.Performer(r.search, r.edit, r.plan.source.anatomy.height)
        for r in requests
        if r.edit
    ]
    problems, touching = spacing.kept_apart(cast)
    for number, (request, problem) in enumerate(zip(requests, problems, strict=True)):
        assert request.problem.trajectory and problem.trajectory
        way = replace(request.problem.trajectory, dodges=problem.trajectory.dodges)
        requests[number] = request.changed(replace(request.problem, trajectory=way))
    remarks: dict[int, list[Notice]] = {}
    for (a, b), flags in touching.items():
        what = f'"{names[a]}" touches "{names[b]}"'
        remarks.setdefault(a, []).append(
            Notice(what, "Put their marks farther apart.", tuple(runs(flags)))
        )
    return remarks
