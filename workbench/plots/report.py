"""A report as one HTML page that needs no other file. Whatever users typed is only ever text in it."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from html import escape
from importlib.resources import files
from typing import Any

from workbench.intake.destination import replacing, suffix_of
from workbench.intake.files import StrPath
from workbench.plots.tracks import on_air_plot
from workbench.records import OutOfBand, Report, Track
from workbench.text.times import now
from workbench.text.wording import counted, track_name, values_text

MOST_DRAWN = 150  # Tracks on the timeline. The tables have all.
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"

TRACK: Mapping[str, Callable[[Track], Any]] = {
    "No.": lambda each: each.id,
    "Site": lambda each: each.site,
    "Radar": track_name,
    "Frequency (MHz)": lambda each: values_text(each.rf_mhz),
    "Bearing (°)": lambda each: each.aoa_deg and round(each.aoa_deg) % 360,
    "Peak level (dB)": lambda each: each.peak_db and round(each.peak_db),
    "Scan (s)": lambda each: each.scan_s and f"{each.scan_s:.1f}",
    "First heard": lambda each: _time(each.first_heard_at) or "no date",
    "Last heard": lambda each: _time(each.last_heard_at),
    "Notes": lambda each: " ".join(each.notes),
}
OUTSIDE: Mapping[str, Callable[[OutOfBand], Any]] = {
    "No.": lambda each: each.track.id,
    "Radar": lambda each: track_name(each.track),
    "Frequency (MHz)": lambda each: each.rf_mhz,
    "Its band (MHz)": lambda each: " to ".join(map(values_text, dict.fromkeys(each.band_mhz))),
    "Outside by (MHz)": lambda each: each.outside_mhz,
    "Last heard": lambda each: _time(each.track.last_heard_at),
}


def write_report(report: Report, path: StrPath) -> None:
    suffix_of(path, (".html", ".htm"))
    with replacing(path) as file:
        file.write(report_html(report).encode())


def report_html(report: Report) -> str:
    heading = escape("Radars on the air" + (f" at {report.site}" if report.site else ""))
    style = files("workbench.plots").joinpath("report.css").read_text()
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">\n'
        '<link rel="icon" href="data:,">\n'  # Or a browser asks for one, against that policy.
        f"<title>{heading}</title>\n<style>\n{style}</style>\n<h1>{heading}</h1>\n{''.join(_body(report))}</html>\n"
    )


def _body(report: Report) -> Iterator[str]:
    unknown = [each for each in report.tracks if each.verdict != "match"]
    counts = {"heard": len(report.tracks), "new": len(report.new), "unknown": len(unknown)}
    counts["out of band"] = len({each.track.id for each in report.out_of_band})
    yield f"<p>{_period(report)} All times are UTC.</p>\n"
    yield f"<ul>{''.join(f'<li><b>{count:,}</b> {label}' for label, count in counts.items())}</ul>\n"
    yield from _timeline(report)
    since = f"Never heard before {_time(report.new_since)}." if report.new_since else "Never heard before."
    yield from _section("New", since, report.new, TRACK)
    about = "Of no known type or, if ambiguous, of one of several. Wi-Fi and the like show here too."
    yield from _section("Unknown", about, unknown, TRACK)
    about = "Of a known type, and outside the frequencies that the library gives for it."
    yield from _section("Out of band", about, report.out_of_band, OUTSIDE)
    ignored = f" {counted(report.ignored, 'other')} had been set aside, as of no interest." * bool(
        report.ignored
    )
    yield from _section(
        "All radars", f"By frequency. Each number is one physical radar.{ignored}", report.tracks, TRACK
    )
    yield f"<footer>Made on {_time(now())} by the emitter workbench, from recorded pulses.</footer>\n"


def _period(report: Report) -> str:
    first = report.since or min(filter(None, (each.first_heard_at for each in report.tracks)), default=None)
    last = report.until or max(filter(None, (each.last_heard_at for each in report.tracks)), default=None)
    ends = (f"{word} {_time(time)}" for word, time in (("from", first), ("to", last)) if time)
    return f"{' '.join(('Heard', *ends))}." if first or last else ""


def _timeline(report: Report) -> Iterator[str]:
    dated = [each for each in report.tracks if each.first_heard_at]
    if not dated:
        return
    drawn = {each.id for each in sorted(dated, key=lambda each: -each.pulses)[:MOST_DRAWN]}
    rows = [(each, report.spells[each.id]) for each in dated if each.id and each.id in drawn]
    span_s = (
        report.since.timestamp() if report.since else 0,
        report.until.timestamp() if report.until else 1e18,
    )
    picture = b64encode(on_air_plot(rows, span_s).render("svg")).decode()
    only = f" Only the {MOST_DRAWN} with the most pulses are drawn." * (len(dated) > MOST_DRAWN)
    yield f"<h2>Timeline</h2>\n<p>A bar shows when each radar was on the air.{only}</p>\n"
    yield f'<img alt="When each radar was on the air" src="data:image/svg+xml;base64,{picture}">\n'


def _section(
    heading: str, about: str, items: Sequence[Any], columns: Mapping[str, Callable[[Any], Any]]
) -> Iterator[str]:
    yield f"<h2>{heading}</h2>\n<p>{escape(about)}</p>\n"
    if not items:
        yield "<p><b>None.</b></p>\n"
        return
    cells = {
        name: ["" if (value := cell(item)) is None else str(value) for item in items]
        for name, cell in columns.items()
    }
    cells = {name: texts for name, texts in cells.items() if len(set(texts) - {""}) > (name == "Site")}
    rows = (_row("td", texts) for texts in zip(*cells.values(), strict=True))
    yield f"<div><table>\n{_row('th', cells)}{''.join(rows)}</table></div>\n"


def _row(tag: str, texts: Iterable[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(text)}</{tag}>' for text in texts)}</tr>\n"


def _time(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S}" if moment else ""
