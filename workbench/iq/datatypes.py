"""The names of sample types: SigMF's, such as `ci16_le`, and those of radio programs, such as `cs16`."""

import re
from typing import Any

import numpy as np

from workbench.errors import WorkbenchError

DATATYPE = re.compile(r"([cr])(f32|f64|[iu](?:8|16|32))(?:_([lb]e))?")
OTHER_SPELLINGS = {"cs": "ci", "sc": "ci", "fc": "cf", "rs": "ri"}
TWELVE_BITS = "sc16q11"  # bladeRF's, with full scale at 2048.


def component_type(datatype: str) -> np.dtype[Any]:
    """The NumPy type of I and of Q. Little-endian, unless the name says otherwise."""
    name = datatype.strip().lower().replace(TWELVE_BITS, "cs16")
    if not (parts := DATATYPE.fullmatch(OTHER_SPELLINGS.get(name[:2], name[:2]) + name[2:])):
        raise WorkbenchError(
            f'"{datatype:.40}" is not a type of sample. Use cu8, cs8, cs16, cf32, or one like ci32_be.'
        )
    return np.dtype(f"{'>' if parts[3] == 'be' else '<'}{parts[2][0]}{int(parts[2][1:]) // 8}")


def numbers_in(datatype: str) -> int:
    """In each sample: I and Q, or one that is real-valued."""
    return 1 if datatype.strip().lower().startswith("r") else 2


def sigmf_datatype(component: np.dtype[Any]) -> str:
    """What SigMF calls complex samples whose I and Q are of this type."""
    order = {"<": "_le", ">": "_be", "|": ""}[component.str[0]]
    return f"c{component.kind}{8 * component.itemsize}{order}"
