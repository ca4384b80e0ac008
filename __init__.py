"""MAMM for Blender: one clip and a control become a new action.

The worker loads this package too, and has no Blender, so nothing is imported until it is needed.
"""


def register() -> None:
    """Add the add-on's properties, operators, panels and command to Blender."""
    from . import cli, job, operators, ui
    from .blender import properties
    from .job.session import session

    for layer in (properties, job, operators, ui, cli):
        layer.register(session.registered)


def unregister() -> None:
    """Take them away again, and end the worker."""
    from .job.session import session

    session.registered.close()
