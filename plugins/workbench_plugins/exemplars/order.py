"""An order for samples that depends on their content alone, so that the order they came in cannot matter."""

import zlib
from collections.abc import Iterable

import numpy as np

from workbench.pulses import Floats, Ints


def canonical_order(samples: Iterable[Floats], labels: Ints) -> Ints:
    """By label, then by checksum. The first few samples of a class are therefore a fair draw from it."""
    checksums = np.array([zlib.crc32(sample.tobytes()) for sample in samples], np.int64)
    return np.lexsort((checksums, labels))


def places_in_class(sorted_labels: Ints) -> Ints:
    """0 for the first sample of each class, 1 for its second, and so on."""
    return np.arange(len(sorted_labels)) - np.searchsorted(sorted_labels, sorted_labels)
