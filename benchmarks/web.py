"""List pages in a library of 10,000 emitters and a million recognitions, against a small one.

`python -m benchmarks.web`. With WORKBENCH_TEST_POSTGRES set, Postgres is timed too.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from subprocess import PIPE, Popen
from tempfile import TemporaryDirectory

import httpx

from benchmarks.cases import SCENARIOS, random_cases, random_modes
from benchmarks.libraries import filled_library
from benchmarks.measuring import DATABASES, WORKBENCH, best, call, empty_place
from workbench.intake.writing import write_trains

PAGES = [
    "/",
    "/emitters?text=radar-000",
    "/emitters?rf=2800",
    "/emitters?pri=320&rf=2800",
    "/recognitions",
    "/recognitions?emitter=radar-00007",
    "/recognitions?verdict=unknown",
    "/recognitions?site=roof&emitter=radar-00007",
    "/recognitions?since=2026-01-01&until=2026-01-02",
    "/recognitions?pri=320",
    "/recognitions?rf=2800",
    "/recognitions?rf=50",
    "/recognitions?rf=1000..10000",
    "/recognitions?min_confidence=0.999",
    "/recognize",
    "/models",
    "/api/recognitions?verdict=match",
]


@contextmanager
def served(where: str) -> Iterator[httpx.Client]:
    with Popen([WORKBENCH, "--db", where, "serve", "--port", "0"], stdout=PIPE, text=True) as server:
        url = next(word for word in server.stdout.readline().split() if word.startswith("http:"))
        try:
            with httpx.Client(base_url=url, timeout=600, trust_env=False) as client:
                yield client
        finally:
            server.terminate()


def milliseconds(client: httpx.Client, page: str) -> float:
    return 1e3 * call(lambda: client.get(page).raise_for_status()).seconds


def pages(small: httpx.Client, large: httpx.Client) -> None:
    for page in PAGES:
        few, many = (best(partial(milliseconds, client, page), 15) for client in (small, large))
        print(f"  {page:50}{few:6.1f} ms{many:7.1f} ms{many / few:6.2f}")


def during_an_upload(client: httpx.Client) -> None:
    trains = random_cases(random_modes(200, rf_pw=True), 20_000, SCENARIOS["mixed"]).trains
    with TemporaryDirectory() as folder, ThreadPoolExecutor(1) as pool:
        write_trains(path := Path(folder, "night.csv"), trains, [f"t{index}" for index in range(len(trains))])
        with path.open("rb") as file:
            upload, waits = pool.submit(client.post, "/api/recognize", files={"file": file}), []
            while not upload.done():
                waits.append(milliseconds(client, "/recognitions"))
        upload.result().raise_for_status()
    waits.sort()
    print(
        f"  during an upload of 20,000 trains: {waits[len(waits) // 2]:.0f} ms, at worst {waits[-1]:.0f} ms"
    )


if __name__ == "__main__":
    for database in DATABASES:
        print(database)
        with empty_place(database) as little, empty_place(database) as big:
            filled_library(little, 200, 1000).close()
            filled_library(big, 10_000, 1_000_000).close()
            with served(little) as small_client, served(big) as large_client:
                pages(small_client, large_client)
                during_an_upload(large_client)
