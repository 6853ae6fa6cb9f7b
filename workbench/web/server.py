"""Listening for requests."""

import logging
import socket
import sys

import uvicorn
from fastapi import FastAPI

from workbench.errors import WorkbenchError
from workbench.web.guard import is_loopback

log = logging.getLogger(__name__)

SHORTEST_GOOD_TOKEN = 16
STOPPING_S = 5  # How long requests may go on after Ctrl+C.
# A page gives up the interpreter's lock for each row that it reads. Beside a busy job, it would wait Python's
# default of 5 ms to get it back each time.
SWITCH_INTERVAL_S = 0.0002


class Server:
    """An app of `create_app` at an address, which is taken at once."""

    def __init__(self, app: FastAPI, host: str = "127.0.0.1", port: int = 8000) -> None:
        token = app.state.token
        if not token and not is_loopback(host):
            raise WorkbenchError(
                f'Anyone who can reach "{host}" could use the library. Set a secret with --token or '
                "WORKBENCH_TOKEN, or leave --host out."
            )
        if token and len(token) < SHORTEST_GOOD_TOKEN:
            log.warning("A token of under %d characters can be guessed.", SHORTEST_GOOD_TOKEN)
        family, name = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
        try:
            self._socket = socket.create_server((host, port), family=family)
        except OSError as error:
            raise WorkbenchError(
                f"Cannot listen on {name}:{port}: {error.strerror}. Choose another --port or --host."
            ) from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self.url = f"http://{name}:{self._socket.getsockname()[1]}"
        self._uvicorn = uvicorn.Server(
            uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=STOPPING_S)
        )

    def run(self) -> None:
        """Serve until Ctrl+C or `stop`."""
        usual_s = sys.getswitchinterval()
        sys.setswitchinterval(SWITCH_INTERVAL_S)
        try:
            self._uvicorn.run([self._socket])
        except KeyboardInterrupt:
            pass
        finally:
            sys.setswitchinterval(usual_s)

    def stop(self) -> None:
        self._uvicorn.should_exit = True
