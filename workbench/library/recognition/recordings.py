"""From one window of a recording to its trains, each with an answer and a signature."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from workbench.intake.recording import radar_name
from workbench.intake.splitting import WHOLE_RECORDING
from workbench.intake.windows import gathered, trains_in
from workbench.library.recognition.loaded_model import Answered, LoadedModel
from workbench.matching.catalogue import catalogue_of
from workbench.matching.shortlist import Index, index_of
from workbench.matching.stretches import parts_of
from workbench.plugin import Deinterleaver
from workbench.pri import Mode
from workbench.pulses import Ints, Trains
from workbench.pulses.listening import Listening
from workbench.store.answers import Answer
from workbench.tracks.joining import families
from workbench.tracks.measuring import measure
from workbench.tracks.signature import CLUTTER, NO_EMITTER, Signatures
from workbench.tracks.summary import reflection_note
from workbench.tracks.synchrony import note_rivals, relations

NO_ANSWER = Answer("unknown", None, None, None, None, ())


class Taken(NamedTuple):
    """The pulses of a window that belong to stored trains, and so are not split again."""

    rows: Ints
    reviewed: Sequence[Trains] = ()
    """Those of the trains that are recognised again as they stand."""


NOTHING_TAKEN = Taken(np.empty(0, np.int64))


class WindowTask(NamedTuple):
    pulses: pl.DataFrame
    deinterleaver: Deinterleaver
    number: int = 0
    """Of the window in its recording."""
    taken: Taken = NOTHING_TAKEN
    listening: Listening | None = None
    """The stated rows that overlap the window."""


def trial_task(deinterleaver: Deinterleaver) -> WindowTask:
    """Two radars that look alike, which takes all of the compiled code that a recording needs."""
    steps = np.arange(200)
    toa_ns = np.sort(np.concatenate([steps * 1_000_000, steps * 1_370_000 + 99]))
    pulses = pl.DataFrame({"toa_ns": toa_ns}).with_columns(rf_mhz=3e3, pw_us=1.0, pa_db=0.0, aoa_deg=0.0)
    return WindowTask(pulses, deinterleaver)


class NoLibrary:
    """Stands in for a model where there are no modes, and knows no train."""

    modes: Sequence[Mode] = ()

    @cached_property
    def index(self) -> Index:
        return index_of(catalogue_of(self.modes))

    def answer(self, trains: Trains) -> Answered:
        return Answered(trains, [NO_ANSWER] * len(trains), [])


def answer_window(task: WindowTask, model: LoadedModel | NoLibrary) -> Answered:
    """Split into radars and those into modes, and join after recognising."""
    answer = model.answer
    (pulses, deinterleaver, number, taken, _), members = task, []
    if len(taken.rows):
        pulses = pulses.filter(np.isin(np.arange(len(pulses)), taken.rows, invert=True))
    if len(pulses):
        members = _in_one_mode_each(
            pulses, trains_in(pulses, deinterleaver, lambda: model.modes), model.index
        )
    names = [radar_name(place) for place in range(len(members) + len(taken.reviewed))]
    if is_clutter := not members and not len(taken.rows):
        members, names = [np.arange(len(pulses))], [WHOLE_RECORDING]
    found = answer(gathered(pulses, members) if members else Trains.of([]))
    trains, answers = found.trains, found.answers
    signatures = _signatures(trains, answers)
    related = relations(trains, signatures)
    if len(joined := families(signatures, related, [each.mode_id for each in answers])) < len(members):
        members = [np.sort(np.concatenate([members[row] for row in own]), kind="stable") for own in joined]
        trains = gathered(pulses, members)
        answers = [answers[own[0]] for own in joined]
        # A group may be told only once its pulses are together again.
        unsure = [row for row, own in enumerate(joined) if own[1:] and answers[row].verdict != "match"]
        for row, again in zip(unsure, answer(trains.take(unsure)).answers, strict=True):
            answers[row] = again if again.verdict == "match" else answers[row]
    if taken.reviewed:
        found = answer(Trains.concat(taken.reviewed))
        trains, answers = Trains.concat([trains, found.trains]), answers + found.answers
    if len(trains) != len(signatures) or taken.reviewed:
        signatures = _signatures(trains, answers)
        related = relations(trains, signatures)
    if is_clutter:
        signatures["regularity"] = CLUTTER
    note_rivals(signatures, related, task.pulses["toa_ns"][0] + len(pulses))
    names = [f"{name}/{number + 1}" if number else name for name in names[: len(trains)]]
    answers = [
        _noted(*pair) for pair in zip(answers, signatures[["echo_us", "echo_aoa_deg"]].tolist(), strict=True)
    ]
    return Answered(trains, answers, found.evidence, names, signatures, members)


def _in_one_mode_each(pulses: pl.DataFrame, radars: list[Ints], index: Index) -> list[Ints]:
    trains = gathered(pulses, radars) if radars else ()
    parts = [rows[own] for rows, train in zip(radars, trains, strict=True) for own in parts_of(train, index)]
    return sorted(parts, key=lambda rows: rows[0])


def _signatures(trains: Trains, answers: Sequence[Answer]) -> Signatures:
    signatures = measure(trains)
    signatures["emitter"] = [each.emitter_id or NO_EMITTER for each in answers]
    return signatures


def _noted(answer: Answer, echo: tuple[float, float]) -> Answer:
    return (
        answer
        if math.isnan(echo[0])
        else answer._replace(notes=[*(answer.notes or ()), reflection_note(*echo)])
    )
