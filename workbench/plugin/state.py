"""A classifier's state as bytes. It is never a pickle: a shared library must not be able to run code."""

import io
import json
from typing import Any

import numpy as np

from workbench.plugin.contracts import State

JSON_MEMBER, ARRAY_PREFIX = "json", "array."


def pack_state(state: State) -> bytes:
    """An .npz archive of the arrays, with the other values as one JSON member."""
    arrays = {ARRAY_PREFIX + key: value for key, value in state.items() if isinstance(value, np.ndarray)}
    others = {key: value for key, value in state.items() if ARRAY_PREFIX + key not in arrays}
    arrays[JSON_MEMBER] = np.frombuffer(json.dumps(others, default=_plain_number).encode(), np.uint8)
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, **arrays)
    return archive.getvalue()


def unpack_state(packed: bytes) -> State:
    with np.load(io.BytesIO(packed), allow_pickle=False) as archive:
        arrays = {name.removeprefix(ARRAY_PREFIX): archive[name] for name in archive if name != JSON_MEMBER}
        return {**json.loads(archive[JSON_MEMBER].tobytes()), **arrays}


def _plain_number(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"a state holds arrays at its top level and JSON, but not this {type(value).__name__}")
