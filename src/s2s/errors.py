"""The errors that s2s reports as one message, with no traceback."""

from s2s.printable import printable


class S2SError(Exception):
    """A failure with a known cause. The command line exits with 1."""

    def __str__(self) -> str:
        return printable(super().__str__())


class InputError(S2SError):
    """A file, setting or argument that the user must mend. The command line exits with 2."""
