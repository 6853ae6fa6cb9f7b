"""`python -m tests.store.freeze` keeps a small library of the newest schema, for later releases to open."""

import gzip
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.helpers import RADARS, heard, register
from workbench import Library
from workbench.store import schema

FROZEN = Path(__file__).with_name("frozen")
MODELS = {"tree": "interval-tree", "margin": "svm", "local": "local-learning"}


def answers(library):
    """What the library holds, and what each of its models says of its stored trains."""
    stored = list(library.recognitions(history=True))
    trains = [library.recognition_pulses(each.id).toa_us for each in stored]
    return {
        "emitters": [each.as_data() for each in library.emitters()],
        "history": [each.as_data() for each in library.emitter_history("port")],
        "samples": [each.as_data() for each in library.samples()],
        "recognitions": [each.as_data(evidence=True) for each in stored],
        "said": {
            model.name: [each.emitter for each in library.recognize(trains, model.name, save=False)]
            for model in library.models()
        },
    }


def freeze():
    with TemporaryDirectory() as folder:
        with Library.open(path := Path(folder) / "frozen.db") as library:
            register(library)
            for name in RADARS:
                library.add_samples(heard(name, 4), name)
                library.recognize(heard(name, seed=1), site="roof", start="2026-12-01", source=f"{name}.csv")
            library.rename_emitter("harbour", "port")
            library.confirm(1)
            for name, classifier in MODELS.items():
                library.train(name, classifier=classifier, top_up=40)
            (FROZEN / f"{schema.newest()}.json").write_text(json.dumps(answers(library)) + "\n")
        (FROZEN / f"{schema.newest()}.db.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))


if __name__ == "__main__":
    freeze()
