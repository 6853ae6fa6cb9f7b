"""Files that are known by their first bytes, and so are never bare samples."""

import re

from workbench.errors import Advice, Pass, WorkbenchError, leave_out

SIGMF_META, SIGMF_DATA = ".sigmf-meta", ".sigmf-data"
RAW_TYPES = "cu8, cs8, cs16 or cf32"
IF_RAW = Advice("If it is raw I/Q, %s.", Pass("--samples", RAW_TYPES))

OWN_HEADERS = {
    rb"(RIFF|RF64|BW64)....WAVE": "a WAV file",
    rb"RSASIQHT": "a Tektronix SIQ file",
    rb".{257}ustar": "a tar archive",
    rb"PK\x03\x04": "a zip archive",
}
TO_SIGMF = "Convert it with sigmf_convert, from the sigmf package."
TO_RAW = "Write its samples alone, I before Q, to a .cf32 file"
FOREIGN = {
    rb"BLUE(EEEI|IEEE)": f"a BLUE file. {TO_SIGMF}",
    rb".{0,200}<SignalHoundIQFile": f"a Signal Hound recording. {TO_SIGMF}",
    rb".{0,200}<DataFile ": f"a Tektronix TIQ file. {TO_RAW}. The iqtools package reads it.",
    rb"Tektronix RSA300": "a Tektronix R3F file. Save it as SIQ with SignalVu-PC.",
    rb"\{TYPE: ?SM": f"a Rohde & Schwarz waveform. {TO_RAW}. The RsWaveform package reads it.",
    rb"\x09\x07\x02.{0,200}rx_rate": "a GNU Radio metadata file. Copy it from File Meta Source to File Sink.",
}
ARRAYS = {
    rb"MATLAB \d": f"a MAT file. {TO_RAW}: fwrite(file, [real(x(:)) imag(x(:))].', 'float32').",
    rb"\x93NUMPY": f'a NumPy file. {TO_RAW}: np.load(name).astype("complex64").tofile("air.cf32").',
    rb"\x89HDF": f"an HDF5 file. {TO_RAW}. The h5py and digital_rf packages read it.",
}
"""These may hold a table of pulses too."""


def is_foreign(head: bytes) -> bool:
    """Whether it is I/Q in a format that no bundled reader reads."""
    return _first(FOREIGN, head) is not None


def refuse_a_known_header(head: bytes) -> None:
    """For a file that is said to be raw I/Q. The error says what it is instead, and what to do with it."""
    if kind := _first(OWN_HEADERS, head):
        raise WorkbenchError(f"it is {kind}, not raw I/Q.", leave_out("--samples"))
    if kind := _first(FOREIGN | ARRAYS, head):
        raise WorkbenchError(f"it is {kind}")


def not_samples(head: bytes) -> WorkbenchError:
    """The error for a file that no reader of I/Q accepts."""
    if kind := _first(ARRAYS, head):
        return WorkbenchError(f"it is {kind}")
    return WorkbenchError("it is in no known format of I/Q.", IF_RAW)


def _first(kinds: dict[bytes, str], head: bytes) -> str | None:
    return next((kind for start, kind in kinds.items() if re.match(start, head, re.DOTALL)), None)
