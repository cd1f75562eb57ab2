"""What can stop a piece of work, short of a bug."""


class InputError(ValueError):
    """Something the user gave cannot be used. The message is one line that names it and the cause."""


class Cancelled(Exception):
    """The caller asked for the work to stop."""
