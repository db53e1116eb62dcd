"""OpForge's exceptions. Each is an `Error`, and also the built-in exception that fits it."""

from typing import TYPE_CHECKING, ClassVar, SupportsIndex

if TYPE_CHECKING:
    from opforge._check import Report


class Error(Exception):
    """Any failure of OpForge or of an op. `code` is its status code, numbered as gRPC's."""

    code: ClassVar[int] = 2

    def __init__(self, *args: object, message: str | None = None) -> None:
        # PyTorch's DataLoader re-creates a worker's error, and passes `message` as a keyword.
        super().__init__(*(args if message is None else (message, *args)))

    @property
    def message(self) -> str:
        return str(self)


class CancelledError(Error, RuntimeError):
    code = 1


class UnknownError(Error, RuntimeError):
    code = 2


class InvalidArgumentError(Error, ValueError):
    code = 3


class DeadlineExceededError(Error, TimeoutError):
    code = 4


class NotFoundError(Error, LookupError):
    code = 5


class AlreadyExistsError(Error, ValueError):
    code = 6


class PermissionDeniedError(Error, PermissionError):
    code = 7


class ResourceExhaustedError(Error, MemoryError):
    code = 8


class FailedPreconditionError(Error, RuntimeError):
    code = 9


class AbortedError(Error, RuntimeError):
    code = 10


class OutOfRangeError(Error, IndexError):
    code = 11


class UnimplementedError(Error, NotImplementedError):
    code = 12


class InternalError(Error, RuntimeError):
    code = 13


class UnavailableError(Error, ConnectionError):
    code = 14


class DataLossError(Error, ValueError):
    code = 15


class UnauthenticatedError(Error, PermissionError):
    code = 16


_BY_CODE = {kind.code: kind for kind in Error.__subclasses__()}


def _class_for(code: int) -> type[Error]:
    return _BY_CODE.get(code, UnknownError)


class ArgumentTypeError(InvalidArgumentError, TypeError):
    """An argument has the wrong type or element type, is missing, or is unknown."""


class ArgumentOverflowError(InvalidArgumentError, OverflowError):
    """A Python number does not fit in the type that it must have."""


class BuildError(FailedPreconditionError):
    """Sources could not be built. The message has what the compiler printed."""


class LoadError(FailedPreconditionError, OSError):
    """A library could not be loaded. Whatever was loaded before still works."""


class MissingFileError(NotFoundError, FileNotFoundError):
    """There is no file at a path."""


class MissingLibraryError(LoadError, MissingFileError):
    """There is no file at a library's path."""

    code = NotFoundError.code


class UnknownOpError(NotFoundError, AttributeError):
    """A library has no op with this name."""


class CheckError(Error, AssertionError):
    """`opforge.check` has found a bug, or could not check an op. The message is its report."""

    report: "Report"


class BuildWarning(UserWarning):
    """What the compiler printed during a build that succeeded."""


def _check_type(name: str, value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise ArgumentTypeError(f"`{name}` must be of type {kind.__name__}, but got {value!r}.")


def _check_int(name: str, value: object, bits: int = 32) -> None:
    if not isinstance(value, SupportsIndex):
        raise ArgumentTypeError(f"`{name}` must be of type int, but got {value!r}.")
    if not -(1 << bits - 1) <= value.__index__() < 1 << bits - 1:
        raise ArgumentOverflowError(f"`{name}` must fit in int{bits}.")
