import numpy as np
import pytest

from benchmarks.air import Air


@pytest.fixture(scope="session")
def heard():
    """60,000 16-bit samples with a pulse every 1,000, a fifth of the rate above the centre."""
    return Air(0, 60_000).train(20, 30, 1000, 0.2).heard(counts=300)


@pytest.fixture
def detect(run):
    """The rows that `workbench detect` prints, by column."""

    def detect(*arguments, **options):
        header, *rows = (line.split(",") for line in run("detect", *arguments, **options).stdout.splitlines())
        columns = dict(zip(header, np.reshape(rows, (-1, len(header))).T, strict=True))
        toa_ns = [int(text.replace(".", "")) for text in columns.pop("toa_us")]
        return {"toa_ns": np.array(toa_ns)} | {
            name: np.where(each == "", "nan", each).astype(float) for name, each in columns.items()
        }

    return detect
