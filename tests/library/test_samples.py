import numpy as np
import pytest

from tests.helpers import RADARS, contents, heard, register
from workbench import WorkbenchError


def test_adding_the_same_trains_again_adds_nothing(library):
    register(library)
    assert library.add_samples(heard("harbour", 4), "harbour").added == 4
    again = library.add_samples(heard("harbour", 4), "harbour")
    assert (again.added, again.known, library.count_samples()) == (0, 4, 4)


def test_a_second_label_is_refused_unless_asked_for(library, where):
    register(library)
    library.add_samples(heard("harbour", 2), "harbour")
    before = contents(where)
    with pytest.raises(WorkbenchError, match='already a sample of "harbour"'):
        library.add_samples(heard("harbour", 2), "newcomer")
    assert contents(where) == before
    assert library.add_samples(heard("harbour", 2), "airport", relabel=True).relabelled == 2
    assert len(contents(where)["sample_changes"]) == 2


def test_emitter_with_only_samples_is_known_to_the_default_model(library):
    for name in RADARS:
        library.add_samples(heard(name, 5), name)
    for name in RADARS:
        assert library.recognize(heard(name, seed=9))[0].emitter == name


def test_learned_modes_follow_the_samples_and_typed_ones_do_not(library):
    library.add_emitter("typed", pri=5000)
    library.add_samples(heard("harbour", 3), "mistake")
    library.relabel_samples([sample.id for sample in library.samples()], "typed")
    assert library.emitter("mistake").modes == []
    assert [mode["pri"]["pri_us"] for mode in library.emitter("typed").modes] == [5000]


def test_removed_samples_can_be_restored(library):
    register(library)
    library.add_samples(heard("harbour", 3), "harbour")
    assert library.remove_samples([1, 2]) == 2
    assert [sample.id for sample in library.samples()] == [3]
    assert library.restore_samples(emitter="harbour") == 2
    assert library.count_samples() == 3


def test_unlabelled_trains_are_refused(library):
    with pytest.raises(WorkbenchError, match="has no label"):
        library.add_samples(heard("harbour", 2))


def test_recording_of_several_radars_asks_which(library):
    one, other = heard("harbour", rf_mhz=9400)[0], heard("airport", rf_mhz=2800)[0]
    recording = {
        name: np.concatenate([getattr(one, name), getattr(other, name)]) for name in ("toa_us", "rf_mhz")
    }
    with pytest.raises(
        WorkbenchError, match=r"holds 2 radars. Choose one with --train: radar-1 \("
    ) as refusal:
        library.add_samples(recording, "x")
    first = str(refusal.value).split("--train: ")[1].split()[0]
    assert library.add_samples(recording, "x", train=first).added == 1


def test_a_removed_emitter_is_not_quietly_replaced(library):
    register(library)
    library.remove_emitter("harbour")
    with pytest.raises(WorkbenchError, match="has been removed"):
        library.add_samples(heard("harbour"), "harbour")
    library.add_emitter("harbour", pri=5)
    with pytest.raises(WorkbenchError, match="a live and a removed"):
        library.restore_emitter("harbour")


def test_a_label_names_a_mode_that_exists(library):
    register(library)
    library.add_samples(heard("harbour"), "harbour")
    with pytest.raises(WorkbenchError, match="No mode of airport"):
        library.relabel_samples([1], "airport", "nonsense")
