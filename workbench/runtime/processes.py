"""Calling functions in another Python process.

A pool from `multiprocessing` would run the user's script again, cannot be started by a pool's own worker, and
outlives a program that is killed. This process ends when its pipe closes, and Ctrl-C does not reach it.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from threading import Lock
from typing import Any, TypeVar

from workbench.errors import in_one_line
from workbench.runtime.collector import collect_seldom

Result = TypeVar("Result")

PIPE_BYTES = 1 << 20  # The most that Linux usually allows. Each refill waits for the interpreter lock.


class ProcessLostError(Exception):
    """The call failed or the process died. Either way, it takes no more calls."""


class OtherProcess:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # Its warnings would repeat this one's.
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path)), **environment},
            start_new_session=True,
            pipesize=PIPE_BYTES,
        )
        self._sending, self._receiving = Lock(), Lock()
        self._failure = ""  # The first, from which any others follow.

    def call(self, function: Callable[..., Result], *arguments: object) -> Result:
        """Calls from several threads are answered in turn. The next is sent while this one is under way."""
        try:
            message = pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL)
            with self._sending:
                self._process.stdin.write(message)
                self._process.stdin.flush()
                self._receiving.acquire()
            try:
                result: Result | ChildProcessError = pickle.load(self._process.stdout)
            finally:
                self._receiving.release()
        except Exception as error:
            gone = isinstance(error, EOFError | OSError)
            result = ChildProcessError("it has died" if gone else in_one_line(error))
        if isinstance(result, ChildProcessError):
            self._process.kill()
            self._failure = self._failure or str(result)
            raise ProcessLostError(self._failure)
        return result

    def end(self) -> None:
        self._process.kill()
        self._process.wait()
        self._process.stdout.close()
        with suppress(OSError):  # A call may be half sent.
            self._process.stdin.close()


def _serve() -> None:
    collect_seldom()
    with os.fdopen(os.dup(1), "wb") as results:
        os.dup2(2, 1)  # What a function prints is no part of its result.
        while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
            try:
                function, arguments = pickle.load(sys.stdin.buffer)
                result = pickle.dumps(function(*arguments), pickle.HIGHEST_PROTOCOL)
            except Exception as error:
                result = pickle.dumps(ChildProcessError(in_one_line(error)))
            results.write(result)
            results.flush()


if __name__ == "__main__":
    _serve()
