"""Connections that cannot be held open by sending nothing, or by sending or reading slowly."""

import asyncio
import math

from uvicorn.protocols.http.h11_impl import H11Protocol

from textarmor.commands.serve.app import MAX_BODY_BYTES

MAX_CONNECTIONS = 1000
REQUEST_SECONDS = 10
SLOWEST_UPLOAD = 20_000  # bytes a second
LAST_CALL_SECONDS = 2  # Once the server is stopping, an upload has this long to finish.


class TimedConnection(H11Protocol):
    """Uvicorn times only the pause between two requests. This times the whole of each request."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._stop_at = math.inf
        self._expect_request()
        self._check()
        if len(self.connections) > MAX_CONNECTIONS:
            self._make_room()

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        super().data_received(data)

    def on_response_complete(self) -> None:
        self._expect_request()
        super().on_response_complete()

    def shutdown(self) -> None:
        self._stop_at = self.loop.time() + LAST_CALL_SECONDS
        super().shutdown()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def _expect_request(self) -> None:
        self._since = self.loop.time()
        self._received = 0

    def _waits_for_client(self) -> bool:
        """False only while a whole request has arrived, and the server owes the answer."""
        if self.cycle is None or self.flow.write_paused:
            return True
        return self.cycle.more_body or self.cycle.response_complete

    def _due(self) -> float:
        """When the request must be whole. Each byte that arrives earns a little more time."""
        earned = min(self._received, MAX_BODY_BYTES) / SLOWEST_UPLOAD
        return min(self._since + REQUEST_SECONDS + earned, self._stop_at)

    def _check(self) -> None:
        self._timer = self.loop.call_later(REQUEST_SECONDS / 10, self._check)
        if self._waits_for_client() and self.loop.time() > self._due():
            self._drop()

    def _make_room(self) -> None:
        """Drop the client that is closest to its time limit, which may be this one."""
        timed = (other for other in self.connections if isinstance(other, TimedConnection))
        waiting = [connection for connection in timed if connection._waits_for_client()]
        min(waiting, key=TimedConnection._due)._drop()

    def _drop(self) -> None:
        self.connections.discard(self)
        self.transport.abort()
