"""The error that users are meant to read."""


class UserError(Exception):
    """A fault that the user can mend. The message names the cause and is shown as it is."""
