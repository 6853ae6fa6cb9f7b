"""Reading with the bundled plugins, and with a deinterleaver simple enough to predict."""

from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest

from workbench.errors import WorkbenchError
from workbench.intake.intercepts import Layout
from workbench.intake.reading import is_table, read_trains
from workbench.plugin import Deinterleaver, hookimpl
from workbench.plugin.registry import Registry


class ByGigahertz(Deinterleaver):
    """One radar for each whole GHz. Below 1 GHz is clutter, and with no RF all is one radar."""

    name = "by-gigahertz"

    def start(self, modes):
        return lambda chunk: np.nan_to_num(chunk.measured("rf_mhz") // 1000, nan=1).astype(int) - 1


class Heard(NamedTuple):
    """One train in plain Python values, so that two readings compare with ==."""

    name: str
    origin_ns: int
    toa_us: list
    measured: dict
    emitter: str | None
    mode: str | None
    pulses: int
    duration_us: float


class Reading:
    def __init__(self, folder):
        self.folder = folder
        self.registry = Registry()
        self.registry.register(SimpleNamespace(workbench_deinterleavers=hookimpl(lambda: [ByGigahertz])))

    def file(self, contents, name="pulses.csv"):
        path = self.folder / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def batches(self, source, columns=None, labelled=False, told=None, **units):
        layout = Layout(
            columns or {}, units, deinterleaver=ByGigahertz.name if is_table(source) else None, **told or {}
        )
        source = self.file(source) if isinstance(source, str | bytes) and source != "-" else source
        return list(read_trains(source, self.registry, layout, labelled=labelled))

    def __call__(self, source, *options, **units):
        """The trains of a source. Text and bytes are the contents of a file."""
        return [
            Heard(name, train.origin_ns, train.toa_us.tolist(), _plain(train.measurements), *rest)
            for batch in self.batches(source, *options, **units)
            for train, name, *rest in zip(
                batch.trains,
                batch.names,
                batch.emitters,
                batch.modes,
                batch.pulses,
                batch.duration_us,
                strict=True,
            )
        ]

    def error(self, source, *options, **units):
        with pytest.raises(WorkbenchError) as raised:
            self(source, *options, **units)
        (line,) = str(raised.value).splitlines()
        return line


def _plain(columns):
    return {
        name: [None if np.isnan(v) else round(v, 6) for v in column.tolist()]
        for name, column in columns.items()
    }


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    return Reading(tmp_path_factory.mktemp("intake"))


@pytest.fixture
def cramped(monkeypatch):
    """Blocks, batches and memory so small that a short file is parsed in pieces and sorted on disk."""
    for name, value in {
        "workbench.tabular.text.BLOCK_BYTES": 2000,
        "workbench_plugins.readers.arrays.CHUNK_ROWS": 70,
        "workbench.intake.sources.FRAME_CHUNK_ROWS": 70,
        "workbench.intake.arrays.BATCH_PULSES": 100,
        "workbench.intake.sorting.BATCH_PULSES": 100,
        "workbench.intake.sorting.MARK_SPACING": 8,
        "workbench.intake.sorting.MOST_BYTES_HELD": 3000,
        "workbench.intake.splitting.MOST_BYTES_HELD": 3000,
        "workbench.intake.windows.FEWEST_PULSES": 20,
        "workbench.intake.windows.MOST_PULSES": 70,
    }.items():
        monkeypatch.setattr(name, value)
