"""What goes between Blender's data and the core's arrays."""

from .access import pin_of, setup_of, state_of, window_state
from .stubs import Context, Outcome, armature_of, current_context, fps_of, object_of, untyped
