"""The one exception that reaches users as a message, without a traceback."""


class InputError(ValueError):
    """Something the user can fix. The message names the file or key, the cause and the remedy."""
