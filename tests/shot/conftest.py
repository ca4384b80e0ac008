import numpy as np
import pytest

import stage
from mamm.core.example import dance


def waving(frames=61):
    """A stand, with the left hand high and going from side to side."""
    time = np.arange(frames)[:, None] / 30
    hips, feet = np.tile((0, 0, 0.9), (frames, 1)), np.tile((0.11, 0, dance.ANKLE), (frames, 2, 1))
    high = (0.2, -0.1, 0.38) + np.sin(2 * np.pi * time) * (0.12, 0, 0)
    hands = np.stack([high, 0 * high + (0.08, 0, -0.44)], 1)
    return dance.posed(hips, np.zeros((frames, 3)), hands, feet)


@pytest.fixture
def waver(scene):
    """A walker that also has an action called Wave."""
    rig = stage.walker(129)
    rig.animation_data.action.name = "Walking_A"
    stage.extra_clip(rig, waving(), "Wave")
    return rig
