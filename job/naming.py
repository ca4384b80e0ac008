"""Names a take by what differs from the one before it."""

from collections.abc import Iterator

from ..blender.properties import Take, plain, snapshot
from .request import Request

MOST_DIFFERENCES = 2
UNSAID = {"originals", "take_count", "device", "use_range", "frame_start", "target_start"}
WORDS = {"named_moves": "marked moves", "target_end": "facing", "keyframes": "soft keyframes"}
"""For settings whose own names would say too little."""


def name_for(request: Request, before: Take | None, number: int) -> str:
    """That of a request's take with some number, from 0. A first take has the request's own."""
    number += request.version
    if request.into == "preview" or request.is_cast or not (before or number):
        return request.name
    words = list(dict.fromkeys(_differences(request, before)))[:MOST_DIFFERENCES] if before else []
    words += [f"version {number + 1}"] * bool(number)
    span = f"{request.searched[0]}-{request.searched[-1]}" if request.searched else ""
    said = " ".join(filter(None, [", ".join(words), span]))
    return f"{request.plan.source.clips[0].action[:20]}: {said or 'again'}"


def _differences(request: Request, before: Take) -> Iterator[str]:
    old, new, known = snapshot(before.settings), request.settings, before.settings.bl_rna.properties
    for name in sorted(new, key=lambda name: name != "control"):
        if name in UNSAID or new[name] == old[name]:
            continue
        value, about = new[name], known[name]
        if name == "cast" and value["together"] != old[name]["together"]:
            yield value["together"].lower()
            continue
        title = WORDS.get(name, about.name.lower().replace("_", " "))
        if about.type == "ENUM":
            yield known[name].enum_items[value].name.lower()
        elif about.type == "BOOLEAN":
            yield title if value else f"no {title}"
        elif about.type in {"INT", "FLOAT"} and name not in WORDS:
            yield f"{title} {value:.3g}" if about.type == "FLOAT" else f"{title} {value}"
        else:
            yield title
    if request.pins != plain(before.pins):
        yield "pins"
    if request.directions.stored() != before.directions:
        yield "route" if request.directions.route is not None else "places"
