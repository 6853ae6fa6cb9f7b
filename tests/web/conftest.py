"""A real server on a loopback port, over a small library."""

from contextlib import ExitStack
from threading import Thread

import httpx
import pytest

from workbench import Library
from workbench.pri import Noise
from workbench.web import Server, create_app

NOISE = Noise(pulses=150, missing=0.1, spurious=0.1, toa_error_us=0.5)


@pytest.fixture
def serve():
    """Starts a server for a library, and gives a client of it."""
    with ExitStack() as stack:

        def start(library, **options):
            server = Server(create_app(library, **options), port=0)
            thread = Thread(target=server.run)
            thread.start()
            stack.callback(thread.join)
            stack.callback(server.stop)
            client = httpx.Client(
                base_url=server.url, follow_redirects=True, timeout=600, trust_env=False, verify=False
            )
            return stack.enter_context(client)

        yield start


def _stocked(library):
    library.add_emitter("airport", pri="900,1100,1000,1250", rf="2700..2900", pw=1)
    library.add_emitter("harbour", pri=833, rf=9410)
    return library


@pytest.fixture
def radars(tmp_path):
    """Two emitters, on SQLite."""
    with Library.open(tmp_path / "radars.db") as library:
        yield _stocked(library)


@pytest.fixture
def radars_anywhere(library):
    """The same, on each database."""
    return _stocked(library)


@pytest.fixture
def client(serve, radars):
    return serve(radars)


@pytest.fixture
def pulse_file(radars, tmp_path):
    """Writes trains of the named emitters, or of a typed mode."""

    def write(name="night.csv", *emitters, **options):
        radars.simulate(emitters, noise=NOISE, **options).write(tmp_path / name, labels=False)
        return tmp_path / name

    return write


@pytest.fixture
def heard(radars, pulse_file):
    """Recognitions 1 (airport) and 2 (harbour), and 3, which is a stranger's."""
    results = radars.recognize(pulse_file(), site="roof", start="2026-12-01T02:00")
    results += radars.recognize(pulse_file("stranger.csv", pri="410,530,720"), start="2026-12-02T02:00")
    assert [each.emitter for each in results] == ["airport", "harbour", None]
    return results
