"""An armature as arrays: its skeleton, its channels, its sides, and its clips' frames."""
