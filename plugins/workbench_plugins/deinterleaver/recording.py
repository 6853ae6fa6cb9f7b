"""Numbering the radars of one recording, chunk by chunk."""

import numpy as np

from workbench.pulses import Ints, Train

FEWEST_PULSES = 6
SMALLEST_SHARE = 0.05
RF_STEP_MHZ = 100


class Recording:
    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}

    def split(self, chunk: Train) -> Ints:
        cells = np.nan_to_num(chunk.measured("rf_mhz") / RF_STEP_MHZ).round().astype(np.int64)
        kinds, members, counts = np.unique(cells, return_inverse=True, return_counts=True)
        fewest = max(FEWEST_PULSES, SMALLEST_SHARE * counts.max(initial=0))
        numbers = [
            self._numbers.setdefault(kind, len(self._numbers)) if count >= fewest else -1
            for kind, count in zip(kinds.tolist(), counts, strict=True)
        ]
        return np.array(numbers, np.int64)[members]
