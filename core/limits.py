"""The sizes that are taken. Anything larger is refused before work begins."""

from .errors import MammError

SOURCE_FRAMES = 500_000
RESULT_FRAMES = 100_000
BONES = 4_000
BONE_FRAMES = 30_000_000
"""Bones times frames, in the source or the result: Blender holds a matrix for each."""
TAKES = 64
PERFORMERS = 1_000
SEEDS = 2**31
LABELS = 256
REPEATS = 10_000
BLEND_CELLS = 30_000_000
"""Source samples times result samples: Blend keeps its whole plan."""


def check(count: float, most: int, what: str, advice: str) -> None:
    """Refuse a count that is over its limit."""
    if count > most:
        raise MammError(f"{count:,.0f} {what} are more than the limit of {most:,}. {advice}")


def check_result(frames: int, fps: float) -> None:
    """Refuse a result that is too long, in frames or in time, or too short to be motion."""
    check(frames * max(1, 24 / fps), RESULT_FRAMES, "result frames", "Align it in parts.")
    if frames < 2:
        raise MammError(f"A result needs at least 2 frames, not {frames}. Set a longer length.")


def check_blend(source_samples: int, result_samples: int) -> None:
    """Refuse a problem whose plan Blend cannot hold."""
    advice = "Blend cannot fit this: use the Sharp method."
    check(source_samples * result_samples, BLEND_CELLS, "source-by-result frame pairs", advice)
