"""The default classifier. Its mathematics is in `workbench.matching`."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Literal

import numpy as np

from workbench import matching
from workbench.plugin import NOBODY, Classifier, Predictions, State, hookimpl
from workbench.pri import Mode
from workbench.pulses import Ints, Trains
from workbench.records import Recognition
from workbench_plugins.pri_match.explaining import EVIDENCE_LABELS, explanation

EVIDENCE = (
    "explained",
    "missing",
    "toa_error_us",
    "clock",
    "timing_score",
    "rf_score",
    "pw_score",
    "group_score",
    "scan_score",
)


class PriMatch(Classifier):
    """Scores each train against the library's modes by likelihood. Needs no samples."""

    name: ClassVar[str] = "pri-match"
    learns_from: ClassVar[Literal["modes"]] = "modes"
    evidence_labels = EVIDENCE_LABELS

    def fit(self, inputs: Sequence[Mode], labels: Ints) -> State:
        return matching.catalogue_of(inputs, labels)._asdict()

    def predict(self, state: State, inputs: Trains) -> Predictions:
        catalogue = matching.Catalogue(*(state[field] for field in matching.Catalogue._fields))
        findings = matching.match(catalogue, inputs)
        verdicts, confidence, reasons, notes = matching.judge(findings, inputs, catalogue)

        modes = findings["mode"].copy()
        figures = {key: np.where(modes == NOBODY, np.nan, findings[key]) for key in ("score", *EVIDENCE)}
        figures["explained"] = np.rint(figures["explained"])
        figures["spurious"] = inputs.lengths[:, None] / figures["explained"].clip(min=1) - 1
        labels = np.append(state["labels"], NOBODY)[modes]
        return Predictions(labels, figures.pop("score"), verdicts, confidence, reasons, modes, figures, notes)

    def describe(self, state: State, names: Mapping[int, str]) -> str:
        labels = state["labels"]
        return f"Matches against {len(labels):,} modes of {len(np.unique(labels)):,} emitters."

    def explain(self, result: Recognition) -> list[str]:
        return explanation(result)


@hookimpl
def workbench_classifiers() -> list[type[Classifier]]:
    return [PriMatch]
