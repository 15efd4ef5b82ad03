"""Exceptions. Each is also the built-in one that h5py's users catch."""


class Error(Exception):
    """The base of h5wire's exceptions. A failure of the source itself passes through as it is."""

    code: str | None = None
    """A stable name such as `bad-checksum`, if a structure in the file is the cause."""
    offset: int | None = None
    """The first byte of that cause."""


class CorruptError(Error, OSError):
    """The file breaks the format, or is no HDF5 file."""


class UnsupportedError(Error, OSError):
    """The file may be valid, but needs what h5wire does not have, such as a filter."""


class RefusedError(Error, OSError):
    """The request passes a limit, or needs another file that may not be opened."""


class NotFoundError(Error, KeyError):
    """There is no such object or attribute."""

    def __str__(self) -> str:
        # KeyError would put the sentence in quotes.
        return Exception.__str__(self)


class RequestError(Error, ValueError):
    """The request does not fit the object."""


class IndexCountError(RequestError, IndexError):
    """Too many indexes: a `ValueError` in h5py, and an `IndexError` in NumPy."""


class DataWarning(UserWarning):
    """A result lacks something: data was lost, absent or changed, or a link was left out."""
