"""One radar against its own history. Its findings depend only on its minutes, however they arrived."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from workbench.monitoring.absence import Presence, Receiver
from workbench.monitoring.gain import Neighbours, gain_step_db
from workbench.monitoring.levels import Levels, Step
from workbench.monitoring.licensing import Compliance, Emission, Terms
from workbench.monitoring.minutes import Minute
from workbench.monitoring.modes import Modes
from workbench.monitoring.moves import Carriers
from workbench.monitoring.news import (
    BREAK_S,
    FEWEST_CHANGED,
    FEWEST_MISSED,
    FEWEST_NEW,
    LASTING_S,
    VOLUME_S,
    News,
    Past,
)
from workbench.radar.carriers import rounded_mhz
from workbench.text.times import ALWAYS, Period
from workbench.text.wording import band_text

TRAFFIC = 50  # Sparse pulses with no pattern may be noise, so this many count as one.
OWN_S = 3600.0  # After so long on the air, a track is a radar of its own, whichever it sounds like.
RESTLESS = 2  # After so many changes of one kind, each within a day of the last, they are its habit.
RESTLESS_S = 86_400.0
BACK_S = 600.0  # So long in its band, or licensed, and a further breach is news again.


class Site(Receiver, Neighbours, Protocol):
    def is_succeeded(self, last_s: float, until_s: float) -> bool:
        """Whether another track took this one's place between those times."""

    def is_anothers(self, minute: Minute) -> bool:
        """Whether a larger track that was on the air then may have sent these pulses."""


class Subject(NamedTuple):
    """What is known of a track apart from its trains."""

    site: str | None
    dated: bool
    emitter: str | None
    terms: Terms


@dataclass
class Habits:
    carriers: Carriers = field(default_factory=Carriers)
    modes: Modes = field(default_factory=Modes)
    levels: Levels = field(default_factory=Levels)
    presence: Presence = field(default_factory=Presence)
    first_s: float | None = None
    air_s: float = 0.0
    pulses: int = 0
    """Those that speak for its being a radar."""
    former: int | None = None
    """The track whose habits it has taken over."""
    station: str | None = None
    station_s: float = 0.0
    """When it first fitted that station."""
    unlicensed: bool = False
    changes: dict[str, tuple[int, float]] = field(default_factory=dict)
    """For each kind: how many have come in a row, and when the last did."""
    breaches: dict[str, float] = field(default_factory=dict)
    """For each kind that has been reported: how long it has been in order since."""

    def take_over(self, former: int, minutes: Sequence[Minute]) -> None:
        """It begins where another track ended, with these minutes, and so is judged against those."""
        self.carriers, self.presence = Carriers(), Presence()
        for minute in minutes:
            self._changes(minute, lambda _: 0.0)
            self.presence.see(minute)
        self.former, self.pulses, self.changes = former, FEWEST_CHANGED, {}
        self.levels = Levels()  # One that is far weaker may well be another radar.

    def see(self, minute: Minute, subject: Subject, site: Site) -> Iterator[News]:
        """The next minute in which it was heard."""
        self.first_s, pulses = minute.first_s if self.first_s is None else self.first_s, self.pulses
        if pulses >= FEWEST_MISSED or self.air_s > OWN_S or not site.is_anothers(minute):
            self.pulses += sum(
                each.pulses // (TRAFFIC if each.is_traffic else 1) for each in minute.waveforms
            )
        if pulses < FEWEST_NEW <= self.pulses:
            yield _new(self.first_s, minute)
        changes = self._changes(minute, lambda step: gain_step_db(step, minute, site))
        for news in filter(self._is_unusual, changes if self.pulses >= FEWEST_CHANGED else ()):
            took_over = self.former and news.at_s - self.first_s < VOLUME_S
            yield news._replace(text=f"{news.text} It was then track {self.former}.") if took_over else news
        yield from self._breaches(minute, subject)
        self.presence.see(minute)

    def wait(self, until_s: float, site: Site) -> Iterator[News]:
        """It is not heard before then."""
        news, last = self.presence.wait(until_s, site), self.presence.last
        if (
            news
            and last
            and self.first_s is not None
            and self.pulses >= FEWEST_MISSED
            and not site.is_succeeded(last.last_s, news.at_s)
        ):
            yield news

    def _changes(self, minute: Minute, gain_of: Callable[[Step], float | None]) -> Iterator[News]:
        pause_s = minute.first_s - self.presence.last.last_s if self.presence.last else 0.0
        past = Past(self.air_s, pause_s > BREAK_S)
        minute = minute._replace(pause_s=pause_s if minute.stepping and pause_s < LASTING_S else 0.0)
        varied = minute.stepping or len({each.mode or each for each in self.modes.usual}) > 1
        self.air_s += minute.air_s
        found = self.carriers.see(minute, past), self.modes.see(minute, past)
        return filter(None, (*found, self.levels.see(minute, varied, gain_of)))

    def _is_unusual(self, news: News) -> bool:
        count, last_s = self.changes.get(news.kind, (0, 0.0))
        count = count + 1 if news.at_s - last_s < RESTLESS_S else 1
        self.changes[news.kind] = count, news.at_s
        return count <= RESTLESS

    def _breaches(self, minute: Minute, subject: Subject) -> Iterator[News]:
        if not minute.carriers or self.carriers.may_be_off_tune(minute):
            return
        carriers = [(rounded_mhz(rf_mhz),) * 2 for rf_mhz, _ in minute.carriers]
        period = Period(minute.first_s, minute.first_s) if subject.dated else ALWAYS
        compliance = subject.terms.compliance(
            Emission(subject.site, subject.emitter, period, carriers), self.station
        )
        self.station_s = self.station_s if compliance.station == self.station else minute.first_s
        self.station, self.unlicensed = compliance.station, compliance.unlicensed
        if self.pulses < FEWEST_NEW:
            return
        found = {
            news.kind: news for news in _breaches_of(compliance, minute.first_s, carriers[0][0], subject)
        }
        yield from (news for kind, news in found.items() if kind not in self.breaches)
        since_s = {kind: kept_s + minute.air_s for kind, kept_s in self.breaches.items()}
        self.breaches = {kind: kept_s for kind, kept_s in since_s.items() if kept_s < BACK_S}
        self.breaches |= dict.fromkeys(found, 0.0)


def _new(first_s: float, minute: Minute) -> News:
    rf_mhz = rounded_mhz(minute.carriers[0][0]) if minute.carriers else None
    figures = (" on {:g} MHz", rf_mhz), (" from {:.0f}°", minute.aoa_deg), (" at {:.0f} dB", minute.peak_db)
    known = "".join(text.format(value) for text, value in figures if value is not None)
    return News("new", first_s, None, rf_mhz, f"It was first heard{known}.")


def _breaches_of(compliance: Compliance, at_s: float, rf_mhz: float, subject: Subject) -> Iterator[News]:
    if compliance.unlicensed:
        lapsed = f" {compliance.station} has none in force." if compliance.station else ""
        yield News("unlicensed", at_s, None, rf_mhz, f"No licence covers it on {rf_mhz:g} MHz.{lapsed}")
    if compliance.excesses:
        outside_mhz, rf_mhz, band = max(compliance.excesses)
        licensed = compliance.station and not compliance.unlicensed
        whose = f"the assignment of {compliance.station}" if licensed else f"the band of {subject.emitter}"
        text = f"Its carrier of {rf_mhz:g} MHz is {outside_mhz:g} MHz outside {whose}, {band_text(band)} MHz."
        yield News("out_of_band", at_s, band[rf_mhz > band[1]], rf_mhz, text)
