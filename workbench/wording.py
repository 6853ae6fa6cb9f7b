"""Definitions and answers in words, for every view."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from workbench.records import Candidate, Data, Recognition, Training

SCORE_PARTS = {"timing_score": "timing", "rf_score": "RF", "pw_score": "PW"}


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def values_text(values: Any) -> str:
    """A number, a range or a list of either, as it would be typed: `100, 300..320`."""
    match values:
        case None:
            return ""
        case list() | tuple():
            return ", ".join(map(values_text, values))
        case {"min": low, "max": high}:
            return f"{values_text(low)}..{values_text(high)}"
        case float():
            return f"{values:.10g}"
    return str(values)


def pri_text(pri: Data | None) -> str:
    """A PRI model on one line: `staggered 100, 300, 500 µs`."""
    if pri is None:
        return ""
    intervals = " to ".join(values_text(value) for field, value in pri.items() if field.endswith("_us"))
    others = (
        f"{field} {values_text(value)}"
        for field, value in pri.items()
        if field != "kind" and not field.endswith("_us")
    )
    return "; ".join((f"{pri['kind']} {intervals} µs", *others))


def mode_text(mode: Data) -> str:
    bands = (("RF", "rf_mhz", "MHz"), ("PW", "pw_us", "µs"))
    measured = (
        f"{label} {values_text(mode[field])} {unit}" for label, field, unit in bands if mode.get(field)
    )
    return "; ".join((pri_text(mode["pri"]), *measured))


def candidate_name(candidate: Candidate) -> str:
    return f"{candidate.emitter} ({candidate.mode})" if candidate.mode else candidate.emitter


def explanation(result: Recognition) -> list[str]:
    """How well the best candidate fits, and why the runner-up lost."""
    if not result.candidates:
        return []
    best, *others = result.candidates
    return [*_fit(best, result.pulses), *(_defeat(other, best) for other in others[:1])]


def _fit(best: Candidate, pulses: int) -> Iterator[str]:
    figures = [best.evidence.get(name) for name in ("explained", "missing", "spurious")]
    if None not in figures:
        explained, missing, spurious = figures
        error_us = best.evidence.get("toa_error_us")
        error = "that its jitter hides" if error_us is None else f"of {_rounded(error_us)} µs"
        yield (
            f"{candidate_name(best)} explains {explained:,.0f} of {pulses:,} pulses, with {missing:.0%} "
            f"missing, {spurious:.2f} spurious for each true pulse, and a timing error {error}."
        )


def _defeat(loser: Candidate, best: Candidate) -> str:
    def lead(name: str) -> float:
        ours, theirs = best.evidence.get(name), loser.evidence.get(name)
        return 0 if ours is None or theirs is None else ours - theirs

    sentence = f"The runner-up, {candidate_name(loser)}, scores {_rounded(best.score - loser.score)} less"
    part = max(SCORE_PARTS, key=lead)
    if lead(part) <= 0:
        return sentence + "."
    if part != "timing_score":
        return f"{sentence}: its {SCORE_PARTS[part]} fits worse."
    if lead("explained") > 0:
        return f"{sentence}: it explains {counted(round(lead('explained')), 'pulse')} fewer."
    if lead("missing") < -0.05:
        return f"{sentence}: it needs {loser.evidence['missing']:.0%} of its pulses to be missing."
    return f"{sentence}: it explains as many pulses, but less exactly."


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def lessons_text(emitters: int, samples: int, simulated: int) -> str:
    trains = f"{counted(samples, 'sample')} and {counted(simulated, 'simulated train')}"
    return f"{counted(emitters, 'emitter')}, from {trains}"


def training_text(done: Training) -> str:
    outcome = {"current": "up to date", "updated": "updated incrementally"}.get(done.outcome, done.outcome)
    text = f"{done.model} version {done.version}: {outcome}" + (f" ({done.why})." if done.why else ".")
    if done.outcome == "current" or not done.emitters:
        return text
    lessons = lessons_text(done.emitters, done.samples, done.simulated)
    return f"{text} It knows {lessons}. Features were extracted from {counted(done.extracted, 'train')}."


def verdicts_text(results: Sequence[Recognition]) -> str:
    tally = ", ".join(
        f"{count:,} {verdict}" for verdict, count in Counter(r.verdict for r in results).items()
    )
    return f"Recognised {counted(len(results), 'train')}" + (f": {tally}." if results else ".")


def answer_text(result: Recognition) -> str:
    if result.emitter is None:
        return result.verdict
    return f"{result.emitter} ({result.mode})" if result.mode else result.emitter
