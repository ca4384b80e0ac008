"""Finds what the user has named."""

import re
from collections.abc import Iterable
from typing import TypeVar

import bpy
from bpy.types import ID, Action

from ..core.errors import MammError

MOST_LISTED = 12

Block = TypeVar("Block", bound=ID)


def named(name: str, blocks: Iterable[Block], what: str) -> Block:
    """The data-block with a name, or a refusal that lists those that there are."""
    for block in blocks:
        if block.name == name:
            return block
    raise MammError(f'There is no {what} "{name}". Name one of these: {listed(blocks)}.')


def listed(blocks: Iterable[ID]) -> str:
    """Some data-blocks' names, for a message."""
    names = [f'"{block.name}"' for block in blocks] or ["the file has none"]
    more = len(names) - MOST_LISTED
    return ", ".join(names[:MOST_LISTED]) + f" and {more} more" * (more > 0)


def action(name: str) -> Action:
    """The action that a name can only mean, or a refusal."""
    return find_action(name, any_case=True) or named(name, bpy.data.actions, "action")


def find_action(name: str, any_case: bool = False) -> Action | None:
    """The action with a name or else the only one like it, as Fly_Flap is "Armature|Fly Flap"."""

    def plain(text: str) -> str:
        return re.sub(r"[\s_]+", " ", text.casefold() if any_case else text)

    if exact := bpy.data.actions.get(name):
        return exact
    names = {each: (each.name, each.name.rpartition("|")[2]) for each in bpy.data.actions}
    alike = [each for each in names if plain(name) in map(plain, names[each])]
    return alike[0] if len(alike) == 1 else None
