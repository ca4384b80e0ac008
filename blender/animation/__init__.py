"""Armatures, actions, curves and constraints, as Blender has them."""

from .actions import addressed, dependents, owners_of
from .channels import Curves, by_path, layout_of, present_tracks, read_pose
from .curves import KeyCache, fingerprint, frame_range, is_muted
from .mechanisms import Mechanism, mechanisms_of
from .posing import restore
