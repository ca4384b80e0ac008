"""Puts the user's names into messages."""

from collections.abc import Iterable

MOST_NAMES = 4


def listed(names: Iterable[str]) -> str:
    """Some names in quotes, each once, or the first few and a count."""
    quoted = [f'"{name}"' for name in dict.fromkeys(names)]
    if len(quoted) > MOST_NAMES:
        quoted[MOST_NAMES - 1 :] = [f"{len(quoted) - MOST_NAMES + 1} more"]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))
