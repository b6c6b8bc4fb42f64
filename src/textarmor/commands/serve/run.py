"""Running the server."""

import os
import socket
import sys
from importlib.util import find_spec
from ipaddress import IPv4Address, IPv6Address, ip_address
lazy import resource

lazy import uvicorn

from textarmor.commands.loading import open_model
from textarmor.commands.serve.settings import ServeSettings
from textarmor.commands.skeleton import Run, command
from textarmor.core.errors import InputError
from textarmor.models.adapters.hosted.credentials import TOKEN
lazy from textarmor.commands.serve.app import create_app
lazy from textarmor.commands.serve.connection import TimedConnection

GRACE_SECONDS = 8  # for the last answers; Docker kills a container 10 seconds after SIGTERM
_OPEN_FILES = 10_000


@command(ServeSettings)
def serve(settings: ServeSettings, run: Run) -> None:
    """Answer `POST /predict` until interrupted. Beyond loopback it needs `TEXTARMOR_TOKEN`.

    Returns:
        Nothing, once the server has stopped.

    Example:
        >>> import textarmor
        >>> textarmor.serve("my-model", port=8000)  # doctest: +SKIP
    """
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise InputError("The server is missing. Install textarmor with its [serve] extra.")
    token = os.environ.get(TOKEN, "").strip()
    address = _parse_address(settings.host)
    if not (token or address.is_loopback):
        raise InputError(f"Others can reach {settings.host}, so set a token for them in {TOKEN}.")
    app = create_app(open_model(settings.model, settings), token)
    config = uvicorn.Config(
        app,
        http=TimedConnection,
        ws="none",
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    _allow_open_files()
    with _listen(address, settings.port) as listener:
        uvicorn.server.logger.info("Serving on %s, port %d", address, listener.getsockname()[1])
        uvicorn.Server(config).run([listener])


def _parse_address(host: str) -> IPv4Address | IPv6Address:
    try:
        return ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        raise InputError(f"--host takes an IP address, not {host!r}.") from None


def _listen(address: IPv4Address | IPv6Address, port: int) -> socket.socket:
    family = socket.AF_INET6 if address.version == 6 else socket.AF_INET
    try:
        listener = socket.create_server((str(address), port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on port {port} ({error}). Choose another --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _allow_open_files() -> None:
    """Raise the limit on open files. A burst of connections can pass the usual 1,024."""
    if sys.platform != "win32":
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _OPEN_FILES)), hard))
