"""Sending a request again while the server is busy or briefly down."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError

from urllib3 import BaseHTTPResponse, Retry
from urllib3.exceptions import HTTPError, InvalidHeader

RETRIES = 5
FIRST_WAIT = 0.25
LONGEST_WAIT = 120
_BUSY = (429, 503, 529)
_TRANSIENT = (408, 424, 500, 502, 504, *_BUSY)


class Retrier:
    """Retries the requests to one server. A `Retry-After` holds back all of its threads."""

    def __init__(self) -> None:
        self._resume_at = 0.0
        self._last_success = 0.0

    def send(
        self, request: Callable[[], BaseHTTPResponse], abandoned: threading.Event
    ) -> BaseHTTPResponse:
        """The first lasting response, or else the outcome of the last try."""
        failures = 0
        while True:
            started = time.monotonic()
            while (pause := self._resume_at - time.monotonic()) > 0:
                _wait(pause, abandoned)
            try:
                response = request()
            except HTTPError:
                if failures == RETRIES:
                    raise
                _wait(FIRST_WAIT * 2**failures, abandoned)
                failures += 1
                continue
            if response.status not in _TRANSIENT:
                self._last_success = time.monotonic()
                return response
            if failures == RETRIES:
                return response
            self._back_off(response, failures, abandoned)
            # A busy server that answers our other requests is not down.
            crowded_out = response.status in _BUSY and self._last_success > started
            failures = 0 if crowded_out else failures + 1

    def _back_off(
        self, response: BaseHTTPResponse, failures: int, abandoned: threading.Event
    ) -> None:
        if seconds := _retry_after(response):
            self._resume_at = max(self._resume_at, time.monotonic() + seconds)
        else:
            _wait(FIRST_WAIT * 2**failures, abandoned)


def _wait(seconds: float, abandoned: threading.Event) -> None:
    if abandoned.wait(seconds):
        raise CancelledError


def _retry_after(response: BaseHTTPResponse) -> float | None:
    try:
        return Retry(retry_after_max=LONGEST_WAIT).get_retry_after(response)
    except InvalidHeader:
        return None
