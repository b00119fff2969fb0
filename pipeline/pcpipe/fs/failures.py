"""Telling a remote failure that may pass from one that waiting does not mend."""

import errno
import re
import socket
from collections.abc import Iterator

_PASSING_STATUSES = {408, 409, 429, 500, 502, 503, 504}
_PASSING_ERRNOS = {errno.EIO, errno.EBUSY, errno.ENETDOWN, errno.ENETUNREACH, errno.EHOSTUNREACH}
# The clients' network errors share no base class, and none of the clients need be installed.
_NETWORK_ERROR = re.compile(
    "Connection|Timeout|Payload|IncompleteRead|HTTPClient|ServiceRequest|ServiceResponse"
)


def may_pass(error: BaseException) -> bool:
    """True for a busy or failing server and a broken connection, and false for a refusal."""
    if s3_code(error) == "RequestTimeout":  # S3 sends this with the status of a bad request.
        return True
    for cause in _causes(error):
        if status := _http_status(cause):
            return status in _PASSING_STATUSES
    return any(map(_is_of_the_network, _causes(error)))


def s3_code(error: BaseException) -> str | None:
    response = getattr(error.__cause__, "response", None)
    return response.get("Error", {}).get("Code") if isinstance(response, dict) else None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _http_status(error: BaseException) -> int | None:
    """Where botocore, aiohttp, Azure's client and gcsfs each keep it."""
    if isinstance(response := getattr(error, "response", None), dict):
        return response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    values = (getattr(error, name, None) for name in ("status", "status_code", "code"))
    return next((value for value in values if isinstance(value, int) and value >= 400), None)


def _is_of_the_network(error: BaseException) -> bool:
    if isinstance(error, socket.gaierror | EOFError):
        return True
    if isinstance(error, OSError) and error.errno in _PASSING_ERRNOS:
        return True
    return any(_NETWORK_ERROR.search(kind.__name__) for kind in type(error).__mro__)
