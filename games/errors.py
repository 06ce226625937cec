"""The error that is a user's to mend."""


class UserError(ValueError):
    """A setting, a file or a user's own code is at fault. The message is one line that names the cause.

    The command line prints it without a traceback. Any other exception is a fault in azero.
    """
