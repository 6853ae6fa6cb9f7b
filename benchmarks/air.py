"""Made-up I/Q with the faults of real transmitters and radios, and its truth.

Each case gives samples, and a row for each pulse: start and width in samples, SNR in dB, and frequency.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import signal

from workbench.iq import Detections

BARKER = [1, 1, 1, 1, 1, -1, -1, 1, 1, -1, 1, -1, 1]


class Air:
    """Unit noise, to which pulses are added."""

    def __init__(self, seed: int, count: int = 1_500_000) -> None:
        self.rng, self.truth = np.random.default_rng(seed), []
        self.at = np.arange(count)
        self.noise = self.rng.standard_normal(2 * count).view(complex) / np.sqrt(2)
        self.sent = np.zeros(count, complex)

    def pulse(self, start, width, snr_db, frequency, shape=None, edge=1.5, counts=True) -> None:
        """`shape` gives a complex factor for each place, from 0 at the start to 1 at the end."""
        rows = self.at[max(int(start - edge), 0) : int(start + width + edge) + 1]
        into = rows - start
        envelope = 0.5 + 0.5 * np.sin(np.pi * np.clip(np.minimum(into, width - into) / edge, -0.5, 0.5))
        carrier = np.exp(2j * np.pi * (self.rng.random() + frequency * into))
        self.sent[rows] += 10 ** (snr_db / 20) * envelope * carrier * (shape(into / width) if shape else 1)
        self.truth += [(start, width, snr_db, frequency)] * counts

    def starts(self, interval: float, room: float = 0) -> np.ndarray:
        starts = np.arange(min(interval / 2, 20_000), len(self.at) - room - 100, interval)
        return starts + self.rng.random(len(starts))

    def train(self, width, snr_db, interval=None, frequency=0.17, **options) -> "Air":
        for start in self.starts(interval or max(5003, 4.1 * width), 1.3 * width):
            self.pulse(start, width, snr_db, frequency, **options)
        return self

    def tone(self, snr_db: float, frequency: float, wander: float = 0) -> "Air":
        turns = frequency * self.at + wander * np.sin(self.at / 40_000) * 40_000
        self.sent += 10 ** (snr_db / 20) * np.exp(2j * np.pi * turns)
        return self

    def heard(
        self, dtype="<i2", counts=30.0, gain=1.0, offset=0j, band=None, image=0.0, echo=(0, 0)
    ) -> "Heard":
        """Through a radio whose noise is so many counts, and whose filter passes this share of the rate."""
        samples = (self.sent + echo[1] * np.roll(self.sent, echo[0]) + self.noise) * gain
        if band:
            samples = signal.oaconvolve(samples, signal.firwin(63, band), "same")
        pairs = ((samples + image * samples.conj()) * counts + offset).view(float).reshape(-1, 2)
        if np.dtype(dtype).kind != "f":
            limits = np.iinfo(dtype)
            pairs = np.rint(pairs + (limits.max / 2 if limits.min == 0 else 0)).clip(limits.min, limits.max)
        return Heard(pairs.astype(dtype), np.reshape(sorted(self.truth), (-1, 4)))


class Heard(NamedTuple):
    samples: np.ndarray
    truth: np.ndarray


class Score(NamedTuple):
    found: float
    """The share of the true pulses."""
    false: int
    """Reports that stand for no true pulse, or for one that another stands for."""
    start: float
    """Like the two below, an RMS error: in samples, samples, and cycles a sample."""
    width: float
    frequency: float


def score(truth: np.ndarray, found: Detections) -> Score:
    """A pulse is found if its start and its width are right to a quarter of its width, and a sample."""
    errors, free = [], np.ones(len(found.start), bool)
    for start, width, _, frequency in truth:
        near = np.arange(*found.start.searchsorted([start - width / 4 - 1, start + width / 4 + 1]))
        near = near[free[near] & (np.abs(found.width[near] - width) < width / 4 + 1)]
        for row in near[:1]:
            free[row] = False
            errors.append(
                (found.start[row] - start, found.width[row] - width, found.frequency[row] - frequency)
            )
    rms = np.sqrt(np.mean(np.square(errors), axis=0)) if errors else np.full(3, np.nan)
    return Score(len(errors) / len(truth) if len(truth) else 1.0, int(free.sum()), *map(float, rms))


def chirp(width: float, sweep: float) -> Callable:
    return lambda place: np.exp(1j * np.pi * sweep * width * (place - 0.5) ** 2)


def barker(place: np.ndarray) -> np.ndarray:
    return np.take(BARKER, (13 * place).astype(int), mode="clip")


def nested(air: Air, long_db: float, short_db: float, width=3000, short=30, **options) -> Air:
    """A short pulse that does not stand out from the long one is a part of it."""
    for start in air.starts(4.3 * width + 3000, 2 * width):
        air.pulse(start, width, long_db, -0.2, **options)
        air.pulse(start + air.rng.uniform(0.1, 0.7) * width, short, short_db, 0.15, counts=short_db > long_db)
    return air


def scanning(air: Air) -> Air:
    for start in air.starts(2503):
        air.pulse(start, 12, 38 + 20 * np.sin(start / 50_000), -0.23)
    return air


def replies(air: Air) -> Air:
    """Bursts of pulses 2 or 4 samples wide and apart, as transponders send."""
    for start in air.starts(20_011, 1000):
        snr_db, widths = air.rng.uniform(22, 35), air.rng.choice([2, 4], 120)
        for place, width in zip(np.cumsum([0, *widths])[:-1:2], widths[::2], strict=True):
            air.pulse(start + place, width, snr_db, 0.03)
    return air


def keyed(air: Air) -> Air:
    """A cheap transmitter: phase noise, and a leak between its pulses."""
    wobble = signal.lfilter([0.03], [1, -1.4, 0.8], air.rng.standard_normal(len(air.at)))
    air.train(600, 35, 1500)
    air.sent = (air.sent + 0.5 * np.exp(2j * np.pi * 0.17 * air.at)) * np.exp(1j * wobble)
    return air


def leaking(air: Air, leak_db: float, pull: float) -> Air:
    """Packets from a transmitter whose oscillator runs throughout each, and is pulled by its amplifier."""
    for start in air.starts(150_000, 60_000):
        air.pulse(start, 44_000, leak_db, 0.1 + pull, counts=False)
        for place in range(3000, 41_000, 2000):
            air.pulse(start + place, air.rng.choice([400, 1200]), 36, 0.1)
    return air


def echoed(air: Air) -> Air:
    for start in air.starts(5003):
        air.pulse(start, 20, 40, 0.1)
        air.pulse(start + 45, 20, 24, 0.1)
    return air


def in_bursts(air: Air, width: int, snr_db: float, share: float = 0.6) -> Air:
    """Noise-like packets, as Wi-Fi sends."""
    band = signal.firwin(int(18 / share) | 1, share)

    def noise(place: np.ndarray) -> np.ndarray:
        white = air.rng.standard_normal(2 * len(place)).view(complex)
        return np.convolve(white, band, "same") / np.sqrt(2 * share)

    return air.train(width, snr_db, 9 * width + 7, 0.0, shape=noise)


def steps(air: Air, db: float) -> np.ndarray:
    return 10 ** (db / 20 * (air.at // 333_333 % 2))


def crossing(air: Air, width: int = 600, apart: float = 0.3) -> Air:
    """Pairs on two carriers, of which the second starts before the first has ended."""
    for start in air.starts(9001, 2000):
        air.pulse(start, width, 28, -0.2)
        air.pulse(
            start + width * air.rng.uniform(0.3, 0.8), 0.9 * width, air.rng.uniform(22, 32), apart - 0.2
        )
    return air


def shifted(air: Air, symbol: int, deviation: float) -> Air:
    """Frequency-shift keying, in packets."""

    def keying(place: np.ndarray) -> np.ndarray:
        bits = air.rng.choice([-1, 1], len(place) // symbol + 1).repeat(symbol)[: len(place)]
        return np.exp(2j * np.pi * deviation * np.cumsum(bits))

    return air.train(20_000, 28, shape=keying)


def bent(width: float) -> Callable:
    """A chirp that sweeps faster at its ends."""
    return lambda place: np.exp(1j * np.pi * width * (0.05 * (place - 0.5) ** 2 + 0.3 * (place - 0.5) ** 4))


def tailed(air: Air) -> Air:
    """A transmitter that dies away slowly."""
    air.train(300, 35)
    air.sent = signal.lfilter([0.08], [1, -0.92 * np.exp(2j * np.pi * 0.17)], air.sent)
    return air


def recovering(air: Air) -> Air:
    """A radio whose DC offset is knocked aside by each pulse."""
    air.train(600, 45, frequency=0.01)
    air.sent += signal.lfilter([2e-4], [1, -0.998], np.abs(air.sent))
    return air


def clicking(air: Air) -> Air:
    """Impulsive noise, of 10 to 19 dB."""
    for start in air.rng.uniform(0, len(air.at), 30):
        air.pulse(start, 2, air.rng.uniform(10, 19), air.rng.uniform(-0.4, 0.4), counts=False)
    return air


def pumped(air: Air) -> np.ndarray:
    """An automatic gain control, which ducks under each strong pulse and recovers."""
    return 1 / (1 + signal.lfilter([1e-3], [1, -0.9997], np.abs(air.sent)) / 20)


def passing(air: Air) -> Air:
    """A transmitter that is on for longer than any pulse."""
    air.tone(12, -0.27).sent *= air.at % 700_000 > 520_000
    return air


def rumbling(air: Air) -> Air:
    """Flicker noise around DC."""
    air.noise += signal.lfilter([0.02], [1, -0.999], air.noise[::-1])
    return air


def narrow(air: Air, snr_db: float, band: float) -> Air:
    """A continuous, noise-like signal, such as a digital broadcast."""
    taps = signal.firwin(int(8 / band) | 1, band)
    passed = signal.oaconvolve(air.noise[::-1], taps / np.linalg.norm(taps), "same")
    air.sent += 10 ** (snr_db / 20) * passed * np.exp(-1.3j * air.at)
    return air


def gated(air: Air) -> Air:
    """A carrier that is switched, and so keeps its phase from pulse to pulse."""
    air.train(100, 15, 200.3)
    air.sent = np.abs(air.sent) * np.exp(2j * np.pi * 0.17 * air.at)
    return air


def with_gaps(air: Air) -> Heard:
    """Samples that were lost, and filled in with zeros."""
    samples, truth = air.train(20, 15, 5000).heard(gain=air.at % 100_000 < 70_000)
    return Heard(samples, truth[truth[:, 0] % 100_000 < 70_000])


def noiseless(air: Air) -> Air:
    air.noise *= 0
    return air


def trimmed(air: Air, count: int) -> Air:
    """Cut down to a few pulses that fill most of it."""
    return Air(int(air.rng.integers(1000)), count).train(count / 7, 25, count / 5)


CASES: dict[str, Callable[[Air], Heard]] = {
    "2 samples, 20 dB": lambda air: air.train(2, 20).heard(),
    "8 samples, 12 dB": lambda air: air.train(8, 12).heard(),
    "8 samples, 30 dB": lambda air: air.train(8, 30).heard(),
    "100 samples, 5 dB": lambda air: air.train(100, 5).heard(),
    "1,000 samples, 0 dB": lambda air: air.train(1000, 0).heard(),
    "3,000 samples, -5 dB": lambda air: air.train(3000, -5).heard(),
    "10,000 samples, -8 dB": lambda air: air.train(10_000, -8).heard(),
    "10,000 samples, 3 dB": lambda air: air.train(10_000, 3).heard(),
    "100,000 samples, -12 dB": lambda air: air.train(100_000, -12).heard(),
    "100,000 samples, 0 dB": lambda air: air.train(100_000, 0).heard(),
    "100,000 samples, 30 dB": lambda air: air.train(100_000, 30).heard(),
    "chirp, 30 dB": lambda air: air.train(1000, 30, frequency=0.05, shape=chirp(1000, 0.5)).heard(),
    "chirp, 2 dB": lambda air: air.train(1000, 2, frequency=0.05, shape=chirp(1000, 0.5)).heard(),
    "chirp, -6 dB": lambda air: air.train(10_000, -6, shape=chirp(10_000, 0.1)).heard(),
    "Barker code": lambda air: air.train(130, 30, shape=barker).heard(band=0.8),
    "slow edges": lambda air: air.train(200, 30, edge=60).heard(),
    "droop": lambda air: air.train(500, 30, shape=lambda place: 1 - 0.35 * place).heard(),
    "scanning, 18 to 58 dB": lambda air: scanning(air).heard(counts=20, band=0.8),
    "an echo": lambda air: echoed(air).heard(band=0.8),
    "transponder replies": lambda air: replies(air).heard("u1", 2),
    "a cheap transmitter": lambda air: keyed(air).heard("i1", 1.5, image=0.02),
    "a leak of -4 dB": lambda air: leaking(air, -4, 0.002).heard(),
    "a leak of 4 dB": lambda air: leaking(air, 4, 0.0).heard(),
    "a leak of 9 dB": lambda air: leaking(air, 9, 0.003).heard(),
    "a leak of 16 dB": lambda air: leaking(air, 16, 0.0).heard(),
    "noise-like packets": lambda air: in_bursts(air, 2000, 20).heard(),
    "long noise-like packets": lambda air: in_bursts(air, 30_000, 12).heard(),
    "packets over noise under one count": lambda air: in_bursts(air, 8000, 40).heard("i1", 0.2),
    "narrow noise-like packets": lambda air: in_bursts(air, 3000, 25, 0.2).heard(),
    "a radio that recovers slowly": lambda air: recovering(air).heard(),
    "clicks": lambda air: clicking(air).train(100, 20).heard(band=0.9),
    "half of the time, 10 samples": lambda air: air.train(10, 20, 20).heard(),
    "half of the time, 300 samples": lambda air: air.train(300, 10, 600).heard(),
    "half of the time, 5,000 samples": lambda air: air.train(5000, 20, 10_000).heard(),
    "half of the time, 100,000 samples": lambda air: air.train(100_000, 20, 200_000).heard(),
    "half of the time, at the centre": lambda air: air.train(500, 20, 1000, 0.0).heard(),
    "within a long pulse, stronger": lambda air: nested(air, 15, 30).heard(),
    "within a long pulse, as strong": lambda air: nested(air, 25, 25).heard(),
    "within a long pulse, weaker": lambda air: nested(air, 32, 20).heard(),
    "within a chirp": lambda air: nested(air, 28, 25, 600, 8, shape=chirp(600, 0.1)).heard(),
    "within a pulse as weak as the noise": lambda air: nested(air, 0, 15, 5000, 20).heard(),
    "within a faint pulse": lambda air: nested(air, -3, 25, 10_000).heard(),
    "DC offset of 30 dB": lambda air: air.train(20, 12).heard(offset=800 - 500j),
    "carrier of 10 dB": lambda air: air.train(20, 12).tone(10, -0.31).heard(),
    "carrier of 35 dB": lambda air: air.train(20, 15).tone(35, 0.0731).heard(),
    "two carriers, wandering": lambda air: air.train(20, 15).tone(15, 0.3, 2e-5).tone(8, -0.1).heard(),
    "an FM broadcast": lambda air: air.train(20, 30).tone(10, -0.3, 0.01).heard(),
    "a carrier that comes and goes": lambda air: passing(air).train(20, 30).heard(),
    "a carrier, and no pulse": lambda air: air.tone(-8, 0.21).heard(),
    "clipping": lambda air: air.train(50, 45).heard("u1", 3),
    "clipping of long pulses": lambda air: air.train(3000, 42, frequency=0.013).heard("u1", 3),
    "clipping, far over": lambda air: air.train(300, 60, frequency=0.2501).heard("i1", 3, band=0.8),
    "an overlapping echo": lambda air: air.train(200, 35).heard(echo=(30, 0.3)),
    "noise under one count": lambda air: air.train(20, 35).heard("i1", 0.25),
    "noise under one count, unsigned": lambda air: air.train(20, 35).heard("u1", 0.25),
    "noise of two counts": lambda air: air.train(20, 12).heard("u1", 2),
    "floats": lambda air: air.train(20, 12).heard("<f4", 1e-5),
    "gain steps of 12 dB": lambda air: air.train(20, 15).heard(gain=steps(air, 12)),
    "gain swings of 6 dB": lambda air: air.train(20, 15).heard(gain=2 ** np.sin(air.at / 30_000)),
    "a filter of 80%": lambda air: air.train(20, 12).heard(band=0.8),
    "a filter of 20%": lambda air: air.train(100, 12, frequency=0.03).heard(band=0.2),
    "an image of -25 dB": lambda air: air.train(400, 40).heard(image=0.056),
    "within a pulse three times as long": lambda air: nested(air, 27, 25, 100, 28).heard(),
    "2 samples within a long pulse": lambda air: nested(air, 20, 36, 1000, 2.5).heard(),
    "within a pulse of 100,000 samples": lambda air: nested(air, 20, 32, 100_000, 2000).heard(),
    "slow frequency keying": lambda air: shifted(air, 400, 0.05).heard(),
    "fast frequency keying": lambda air: shifted(air, 10, 0.1).heard(band=0.8),
    "bent chirp, 25 dB": lambda air: air.train(2000, 25, shape=bent(2000)).heard(),
    "bent chirp, -3 dB": lambda air: air.train(5000, -3, shape=bent(5000)).heard(),
    "overshoot": lambda air: air.train(400, 25, shape=lambda place: 1 + 2.5 * np.exp(-30 * place)).heard(),
    "ripple": lambda air: air.train(900, 35, shape=lambda place: 1 + 0.25 * np.sin(90 * place)).heard(),
    "a slow tail": lambda air: tailed(air).heard(),
    "gain control": lambda air: air.train(1500, 30, 12_007).heard(gain=pumped(air)),
    "flicker noise": lambda air: rumbling(air).train(20, 15).heard(),
    "DC that drifts": lambda air: air.train(20, 15).heard(offset=90 * np.sin(air.at / 90_000)),
    "a digital broadcast": lambda air: narrow(air, 6, 0.1).train(20, 22).heard(),
    "a narrow digital signal": lambda air: narrow(air, 0, 0.003).train(20, 20).heard(),
    "a faint digital signal": lambda air: narrow(air, -10, 0.001).train(20, 15).heard(),
    "no noise": lambda air: noiseless(air).train(20, 0).heard("<f4", 0.5),
    "no noise, in counts": lambda air: noiseless(air).train(3000, 0).heard("i1", 100),
    "gaps of silence": with_gaps,
    "700 samples in all": lambda air: trimmed(air, 700).heard(),
    "7,000 samples in all": lambda air: trimmed(air, 7000).heard(),
    "70,000 samples in all": lambda air: trimmed(air, 70_000).heard(),
    "half of the time, one carrier": lambda air: gated(air).heard(),
}
