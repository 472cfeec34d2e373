"""Listens, and prints the link."""

import ipaddress
import logging
import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit

import uvicorn

from oncochart import indexes
from oncochart.likeness import Likeness
from oncochart.web.app import create_app
from oncochart.web.door import Door
from warehouse.database import Database
from warehouse.errors import InputError, OncochartError


def run(
    database: Database, host: str, port: int, public_url: str | None, steward: bool, seconds: float
) -> None:
    public = _public_origin(public_url) if public_url else None
    try:
        address = ipaddress.IPv4Address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        raise InputError(f"--host must be an IPv4 address, not '{host}'.") from None
    if not address.is_loopback and not public:
        raise InputError(
            "Passwords and patients' data would cross the network unencrypted. Put a TLS proxy in "
            "front, and give its address as --public-url."
        )
    try:
        listener = socket.create_server((str(address), port))
    except OSError as error:
        raise OncochartError(
            f"Cannot listen on {address}:{port}: {error.strerror}. Choose another with --port."
        ) from None
    # asyncio sets this only on sockets that name their protocol. Without it each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port = listener.getsockname()[1]
    local = f"http://{address if address.is_loopback else '127.0.0.1'}:{port}"
    logging.getLogger("oncochart").setLevel(logging.WARNING)
    door = Door(database, steward, seconds)
    origins = [local, f"http://localhost:{port}", *([public] if public else [])]
    app = create_app(door, origins)
    threading.Thread(target=_warm, args=[database], daemon=True).start()
    print(f"The workbench is at {public or local}/?token={door.token}", flush=True)
    # A request's address holds its query, and so stays out of the terminal and its logs.
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, server_header=False, timeout_graceful_shutdown=3
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _public_origin(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url.lower())
        if parts.scheme == "https" and parts.hostname and not parts.path.strip("/"):
            return f"https://{parts.hostname}" + (
                "" if parts.port in (None, 443) else f":{parts.port}"
            )
    raise InputError("--public-url must be like https://workbench.example.org, with no path.")


def _warm(database: Database) -> None:
    """Has the index built and the search compiled, with no time limit, before anyone waits."""
    with suppress(ValueError, OncochartError), database.snapshot() as session:  # the page will tell
        indexes.ready(database, session, Likeness())
