"""One run: a recogniser's answers about the trains of one source, and saving them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from workbench.intake.intercepts import Intercepts
from workbench.library.hearing import heard_in
from workbench.library.recogniser import Recogniser
from workbench.pulses import Trains
from workbench.records import Recognition, Run
from workbench.store import Transaction, answers, trains
from workbench.store.answers import Answer, Heard
from workbench.store.bulk import user
from workbench.store.results import Names, as_recognition
from workbench.store.trains import Packed, Packer
from workbench.times import now


@dataclass
class Running:
    """Gathers answers, so that a source is saved whole or not at all."""

    recogniser: Recogniser
    source: str
    site: str | None
    heard: list[Heard] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)
    packed: list[Packed] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)

    def listen(self, batches: Iterable[Intercepts], start: datetime | None, keep_pulses: bool) -> None:
        packer = Packer(f"{self.site or ''}\n{start or ''}".strip("\n"))
        for batch in batches:
            self.source = self.source or batch.source
            self.add(batch.trains, heard_in(batch, start))
            if keep_pulses:
                self.packed += packer.pack(batch.trains)

    def add(self, batch: Trains, heard: Iterable[Heard]) -> None:
        found, self.evidence = self.recogniser.answer(batch)
        self.heard += heard
        self.answers += found

    def save(self, db: Transaction, fingerprint: str | None = None) -> tuple[Run, range]:
        train_ids, known = trains.save(db, self.packed)
        return self.save_answers(db, train_ids, known, fingerprint)

    def save_answers(
        self,
        db: Transaction,
        train_ids: Sequence[int],
        known: Iterable[int],
        fingerprint: str | None = None,
        rerun_of: int | None = None,
    ) -> tuple[Run, range]:
        """`known` are the trains that may have answers already."""
        run, version = self.run(), self.recogniser.version
        run = replace(run, id=answers.save_run(db, run, version, fingerprint, rerun_of))
        ids = answers.save(db, run, version, train_ids, self.heard, self.answers)
        answers.settle(db, known)
        return run, ids

    def run(self) -> Run:
        version, revision = self.recogniser.version, self.recogniser.library_revision
        made = version.name, version.number, revision, now(), user()
        return Run(None, self.source, self.site, *made, len(self.answers), self.evidence)

    def results(self, db: Transaction, run: Run, ids: range | None) -> list[Recognition]:
        names = Names()
        names.learn(db, self.answers)
        numbered = zip(ids or [None] * len(self.answers), self.heard, self.answers, strict=True)
        older = answers.superseded(db, run.id) if run.id else set()
        results = [as_recognition(id, run, heard, answer, names) for id, heard, answer in numbered]
        for result in results:
            if result.id in older:
                result.standing = "older"
        return results
