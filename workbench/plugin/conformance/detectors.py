"""The checks of a detector."""

import numpy as np

from workbench.iq import Detections, Samples, as_complex, as_pairs
from workbench.iq.synthesis import Sent, sampled
from workbench.plugin.conformance.checks import CLOSE, Checks, expect
from workbench.plugin.contracts import Detector

RATE_HZ, SAMPLES, NOISE_DB = 2e6, 300_000, -36.0
SENT = Detections(
    start=5000.3 + 9973.7 * np.arange(29),
    width=np.resize([40.0, 200.0], 29),
    level_db=np.full(29, -6.0),
    frequency=np.resize([0.2, -0.1, 0.05], 29),
)
REQUIRED = ("start", "width", "level_db", "frequency")
ALLOWED = Detections(*np.array([5.0, 10.0, 3.0, 0.02]))  # Loose: these are checks of units, not of quality.


class DetectorChecks(Checks):
    plugin: Detector

    def found(self, *chunks: Samples) -> Detections:
        return Detections.concat(each.checked() for each in self.plugin.detect(iter(chunks), RATE_HZ))

    def check_plain_pulses(self) -> None:
        """It finds strong, separate pulses in order, and measures them in the contract's units."""
        _expect_sent(self.found(_recording()))

    def check_sample_types(self) -> None:
        """It finds them in unsigned bytes and in floats too."""
        samples = _recording()
        _expect_sent(self.found((samples // 256 + 128).astype(np.uint8)))
        _expect_sent(self.found(as_pairs(as_complex(samples))))

    def check_chunks(self) -> None:
        """Where the samples are cut into chunks does not matter."""
        samples, cuts = _recording(), (SENT.start + SENT.width / 2).astype(int)[::3]
        whole, cut = self.found(samples), self.found(*np.split(samples, [1, 1, *cuts]))
        same = len(whole.start) == len(cut.start) and np.allclose(
            whole, cut, rtol=0, atol=CLOSE["atol"], equal_nan=True
        )
        expect(same, "Its pulses change with the chunks. Carry an unfinished pulse over to the next chunk.")

    def check_sparse_recordings(self) -> None:
        """It takes no samples, a few, and silence, and finds no pulse there."""
        for chunks in ([], [_recording()[:3]], [np.zeros((5000, 2), np.int16)]):
            expect(not len(self.found(*chunks).start), "It finds pulses where there are none.")

    def check_input_untouched(self) -> None:
        """It does not write to what it is given."""
        self.found(samples := _recording())
        expect(np.array_equal(samples, _recording()), "It changes the samples that it is given.")


def _recording() -> Samples:
    return np.concatenate(list(sampled([Sent(SENT)], SAMPLES, NOISE_DB, seed=0)))


def _expect_sent(found: Detections) -> None:
    count = len(SENT.start)
    expect(len(found.start) == count, f"It finds {len(found.start):,} pulses where there are {count}.")
    for name, got, sent, allowed in zip(REQUIRED, found, SENT, ALLOWED, strict=False):
        worst = int(np.abs(got - sent).argmax())
        expect(
            abs(got[worst] - sent[worst]) <= allowed,
            f"A {name} of {sent[worst]:g} is read as {got[worst]:g}.",
        )
