"""Files and pipes of samples with no header."""

import sys
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from workbench.errors import Message, Option, WorkbenchError, leave_out
from workbench.iq import Capture
from workbench.iq.bands import from_real
from workbench.iq.datatypes import TWELVE_BITS, component_type, numbers_in
from workbench.iq.formats import RAW_TYPES, is_foreign, refuse_a_known_header
from workbench.tabular.file_types import is_hdf5
from workbench_plugins.iq_readers.instruments import is_sdriq
from workbench_plugins.iq_readers.mistypes import check_type
from workbench_plugins.iq_readers.names import GQRX, named
from workbench_plugins.iq_readers.stream import (
    NO_RATE,
    piped_samples,
    stored_rows,
    to_full_scale,
    warn_cut_off,
)

SUFFIXES = {
    "cu8": (".cu8", ".complex16u"),
    "cs8": (".cs8", ".ci8", ".sc8", ".complex16s"),
    "cu16": (".cu16", ".complex32u"),
    "cs16": (".cs16", ".ci16", ".sc16", ".complex32s"),
    "cs32": (".cs32", ".ci32"),
    "cf32": (".cf32", ".fc32", ".cfile", ".complex"),
    "cf64": (".cf64", ".fc64"),
    TWELVE_BITS: (".sc16q11",),
}
UNTYPED_SUFFIXES = (".iq", ".raw", ".bin", ".dat", ".data", ".cap")  # Tables of pulses have these too.
NOT_RAW = (".sigmf-meta", ".sigmf", ".wav", ".csv", ".tsv", ".txt", ".json", ".jsonl", ".parquet", ".xlsx")
OTHER_FORMATS = (b"PAR1", b"PK\x03\x04", b"\x89HDF", b"\x93NUMPY", b"MATLAB", b"\xff\xfe", b"\xfe\xff")
TEXT_BYTES = bytes(range(32, 126)) + b"\t\r\n"
MOST_NOT_TEXT = 0.2  # The share of a table's bytes that may be accents, µ and the like.


def is_raw(path: Path, head: bytes) -> bool:
    """Whether the name gives a type of sample, or else allows one and the contents are of no known kind."""
    if _type_in_name(path) or is_foreign(head):  # Reading the latter says what converts it.
        return True
    if path.suffix.lower() not in UNTYPED_SUFFIXES or head.startswith(OTHER_FORMATS) or is_hdf5(path):
        return False
    return len(head.translate(None, TEXT_BYTES)) > MOST_NOT_TEXT * len(head)


def read_raw(
    path: Path, samples: str | None, rate_hz: float | None, center_hz: float | None, checked: bool
) -> Capture:
    """What is given counts before what the name says."""
    if path.suffix.lower() in NOT_RAW:
        raise WorkbenchError(f"a {path.suffix} file is not raw I/Q.", leave_out("--samples"))
    if is_stored := str(path) != "-" and not path.is_fifo():
        _refuse_a_header(path)
    name = named(path.name)
    samples, rate_hz = samples or _type_in_name(path), rate_hz or name.rate_hz
    if not samples:
        rate = "" if rate_hz else Message(", and its sample rate, as in %s", Option("--rate", "2.4M"))
        raise WorkbenchError(
            Message("if it is raw I/Q, pass its type, as %s%s.", Option("--samples", RAW_TYPES), rate)
        )
    dtype, width = component_type(samples), numbers_in(samples)
    if not rate_hz:
        raise WorkbenchError(*NO_RATE)
    if str(path) == "-":
        # Unbuffered: Python cannot exit while a thread waits within the buffer of standard input.
        stdin = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
        chunks, count = piped_samples(lambda: nullcontext(stdin), dtype, width, "stdin"), None
    elif not is_stored:
        chunks, count = piped_samples(partial(path.open, "rb", buffering=0), dtype, width, path.name), None
    else:
        if checked:
            check_type(path, samples)
        count, rest = divmod(path.stat().st_size, width * dtype.itemsize)
        chunks = stored_rows(partial(path.open, "rb"), 0, count, dtype, width)
        if rest:
            warn_cut_off(path.name)
    chunks = to_full_scale(chunks, 12) if samples.strip().lower() == TWELVE_BITS else chunks
    capture = Capture(chunks, rate_hz, center_hz or name.center_hz, name.start_ns or 0, count)
    return from_real(capture) if width == 1 else capture


def _refuse_a_header(path: Path) -> None:
    with path.open("rb") as file:
        head = file.read(512)
    if is_sdriq(head):
        raise WorkbenchError("it is an SDRangel recording, not raw I/Q.", leave_out("--samples"))
    refuse_a_known_header(head)


def _type_in_name(path: Path) -> str | None:
    name, suffix = path.name.lower(), path.suffix.lower()
    if GQRX.search(name) and suffix == ".raw":
        return "cf32"
    if suffix == ".data" and named(name).rate_hz:  # As older versions of rtl_433 wrote.
        return "cu8"
    return next((samples for samples, suffixes in SUFFIXES.items() if suffix in suffixes), None)
