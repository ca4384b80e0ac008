"""The failures that a user is told about."""


class MammError(Exception):
    """A refusal. Its text is one line that names the cause and says what to do."""


class CancelledError(Exception):
    """The solve was called off, and has no result."""
