"""An armature as arrays: its skeleton, its channels, its sides, and its clips' frames."""

from .layout import Address, Layout, Resting, Track, bone_path, renamed
from .mirror import Mirror, Pairs
from .recording import Clip, Recording
from .skeleton import Pose, Skeleton, evened
from .table import Frames, Table
