"""Every error that pcpipe raises on purpose. Each message names the cause and the remedy."""


class PcpipeError(Exception):
    """The root of pcpipe's errors. The command line prints these as one line and exits with 1."""


class UsageError(PcpipeError, ValueError):
    """A wrong flag, setting, path or model name. The command line exits with 2."""


class TooFewPoints(UsageError):
    """Takes two counts, wanted and present, because compiled kernels cannot format a message."""

    def __str__(self) -> str:
        return "cannot take {} points from a cloud with {} finite points".format(*self.args)


class InputError(PcpipeError):
    """A file or cloud that cannot be read. `distill` rejects it and goes on."""


class StorageError(PcpipeError):
    """A disk or object store failed. The input is not to blame, so this is never a reject."""


class DatasetError(PcpipeError):
    """An output folder that is unfinished, damaged, in use or made differently."""


def printable(text: str) -> str:
    """A name from a corpus must not be able to steer a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
