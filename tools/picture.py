"""An animated picture of a result beside its control. It needs no OpenGL."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from mamm.core.maths.series import Array, smooth

WIDTH, HEIGHT, SHARPNESS = 640, 280, 2
PAPER, INK, FAINT = (34, 36, 41), (235, 235, 235), (70, 74, 82)


def save_animation(path: Path, bones: Array, control: Array, tints: Array, fps: float) -> None:
    """Draw bones (frames, bones, 2, 3) on the right, and a line (frames, 2) on the left."""
    height = np.quantile(np.ptp(bones[..., 2], axis=(1, 2)), 0.9)
    camera = smooth(bones.mean((1, 2)), fps) * (1, 1, 0) + (0, 0, np.quantile(bones[..., 2], 0.005))
    line = (control - control.min(0)) / np.ptp(control, axis=0).max()
    line = (line - line.max(0) / 2) * (250, -250) + (150, HEIGHT / 2)
    colors = [tuple(color) for color in (255 * tints[:, :3]).astype(int).tolist()]
    backdrop = Image.new("RGB", (SHARPNESS * WIDTH, SHARPNESS * HEIGHT), PAPER)
    for row in range(1, len(line)):
        _line(ImageDraw.Draw(backdrop), line[row - 1 : row + 1], colors[row], 3)
    palette = _palette(colors)
    step, pictures = max(round(fps / 15), 1), []
    for row in range(0, len(bones), step):
        picture = backdrop.copy()
        pen = ImageDraw.Draw(picture)
        tile = height / 3
        for spot in np.mgrid[-2:3, -2:3, :1].reshape(3, -1).T * tile:
            dot = _seen((spot - camera[row] % tile * (1, 1, 0)) / height)
            pen.circle((SHARPNESS * dot).tolist(), 3, FAINT)
        for bone in _seen((bones[row] - camera[row]) / height):
            _line(pen, bone, colors[row], 4)
        pen.circle((SHARPNESS * line[row]).tolist(), 7 * SHARPNESS, colors[row], INK, 2 * SHARPNESS)
        pictures.append(
            picture.reduce(SHARPNESS).quantize(palette=palette, dither=Image.Dither.NONE)
        )
    pictures[0].save(
        path, save_all=True, append_images=pictures[1:], duration=1000 * step / fps, loop=0
    )


def _palette(colors: list[tuple[int, ...]]) -> Image.Image:
    """One palette for every frame, so that the file stores only what moves."""
    pure = np.array([*colors, *[INK, FAINT] * len(colors)])
    shades = PAPER + np.linspace(0, 1, 4)[:, None, None] * (pure - PAPER)
    return Image.fromarray(shades.astype(np.uint8)).quantize(128)


def _seen(points: Array) -> Array:
    view = np.array([[0.87, 0.5, 0], [0.1, -0.17, -0.98]])
    return points @ view.T * 170 + (470, HEIGHT - 45)


def _line(pen: ImageDraw.ImageDraw, ends: Array, color: tuple[int, ...], width: int) -> None:
    pen.line((SHARPNESS * ends).ravel().tolist(), color, SHARPNESS * width)
    for end in SHARPNESS * ends:
        pen.circle(end.tolist(), SHARPNESS * width / 2, color)


def waveform(samples: Array, frames: int) -> Array:
    """A sound's loudness in each frame, as a line that zigzags about its middle."""
    level = np.array([part.std() for part in np.array_split(samples, frames)])
    return np.c_[np.linspace(0, 1, frames), 0.3 * level / level.max() * (-1) ** np.arange(frames)]
