import numpy as np
import pytest

from benchmarks.cases import PAPER_RADARS, SCENARIOS, balanced_cases, random_cases, random_modes
from workbench.plugin import NOBODY, Vectors
from workbench.plugin.state import pack_state, unpack_state
from workbench.pri import Fixed, Mode, Noise, Staggered
from workbench_plugins.histogram import Histogram
from workbench_plugins.interval_tree import IntervalTree
from workbench_plugins.interval_tree.cutting import dominance_bounds
from workbench_plugins.interval_tree.tree import END, Tree
from workbench_plugins.mean_shift import MeanShift

TABLE_1 = Vectors.of(
    [
        [100],
        [100, 300],
        [300, 100],
        [300, 100, 200],
        [200, 100, 300],
        [100, 300, 200, 400],
        [200, 400, 100, 300],
    ]
)
TABLE_1_LABELS = np.array([0, 1, 1, 2, 2, 3, 3])
ARSR_4_US = (3337, 2382, 3891.4, 4203.5, 3336.6, 2839.6, 3336.9, 4901.7, 3337.1, 1956.8, 3604, 4540.3)
NAN = np.nan


def answers(taught, labels, asked, **settings):
    tree = IntervalTree(**settings)
    return tree.predict(tree.fit(Vectors.of(taught), np.array(labels)), Vectors.of(asked))


def recognise(taught, tested, extractor=None):
    extractor = extractor or MeanShift()
    return answers(extractor.extract(taught.trains), taught.truth, extractor.extract(tested.trains))


def first_level(values, labels, **settings):
    tree = Tree.of(IntervalTree(**settings).fit(Vectors.from_matrix(np.c_[values]), np.array(labels)))
    return list(zip(tree.low[tree.parent == 0].tolist(), tree.high[tree.parent == 0].tolist(), strict=True))


@pytest.mark.parametrize("settings", [{}, IntervalTree.presets["paper"], {"merging": "literal"}])
def test_table_1_gives_a_tree_that_classifies_all_seven_samples(settings):
    given = answers(TABLE_1, TABLE_1_LABELS, TABLE_1, **settings)
    assert given.labels[:, 0].tolist() == TABLE_1_LABELS.tolist()
    assert set(given.verdicts) == {"match"}


@pytest.mark.parametrize(
    ("missing", "spurious", "least"), [(0.2, 0.2, 0.98), (0.6, 0, 0.95), (0, 0.4, 0.98), (0, 1.0, 0.9)]
)
def test_the_papers_radars_are_recognised_through_noise(missing, spurious, least):
    noise = Noise(300, missing, spurious, 2.0)
    taught, tested = balanced_cases(PAPER_RADARS, 500, noise, 1), balanced_cases(PAPER_RADARS, 200, noise, 2)
    assert np.mean(recognise(taught, tested).labels[:, 0] == tested.truth) >= least


def test_the_arsr_4_stagger_is_told_from_its_commonest_level():
    modes = [Mode(pri=Staggered(levels_us=ARSR_4_US)), Mode(pri=Fixed(pri_us=3337)), *PAPER_RADARS]
    tested = balanced_cases(modes[:2], 50, SCENARIOS["paper"], 2)
    given = recognise(balanced_cases(modes, 100, SCENARIOS["mixed"], 1), tested)
    assert np.mean((given.labels[:, 0] == tested.truth) & (np.array(given.verdicts) == "match")) >= 0.97


def test_accuracy_holds_up_among_300_types():
    modes = random_modes(300)
    tested = random_cases(modes, 600, SCENARIOS["paper"], 2)
    given = recognise(balanced_cases(modes, 60, SCENARIOS["paper"], 1), tested)
    assert np.mean(given.labels[:, 0] == tested.truth) >= 0.87


def test_a_pure_interval_needs_20_samples_and_two_rivals_make_a_mixed_one():
    assert dominance_bounds(19, 19, 0.997)[0] < 0.95 < dominance_bounds(20, 20, 0.997)[0]
    assert dominance_bounds(1, 2, 0.997)[1] < 0.95


def test_adjacent_intervals_of_one_class_merge_but_never_across_a_gap():
    values = np.r_[1000:1040, 1040:1090, 1200:1230]
    assert first_level(values, [0] * 40 + [1] * 80) == [(1000, 1039), (1040, 1089), (1200, 1229)]


def test_literal_merging_joins_mixed_intervals_only_if_their_classes_agree():
    values, labels = np.r_[1000:1006], [0, 1, 1, 0, 1, 2]
    assert first_level(values, labels, merging="literal") == [(1000, 1003), (1004, 1005)]
    assert first_level(values, labels) == [(1000, 1005)]


@pytest.mark.parametrize("cross_check", [True, False])
def test_a_value_beyond_the_radius_is_unknown_but_has_candidates(cross_check):
    given = answers(TABLE_1, TABLE_1_LABELS, [[102], [104], [100, 777], [300], []], cross_check=cross_check)
    assert given.verdicts == ["match", "unknown", "unknown", "unknown", "unknown"]
    assert (given.labels[:, 0] != NOBODY).tolist() == [True, True, True, True, False]
    assert "value 2 (777)" in given.reasons[2]
    assert "too little" in given.reasons[4]


def test_a_stranger_that_begins_like_a_leaf_is_unknown():
    assert answers([[1000]] * 30, [7] * 30, [[1000, 1500], [1000]]).verdicts == ["unknown", "match"]


def test_a_fixed_pri_at_a_staggers_frame_is_unknown():
    taught = [[300, 450]] * 20 + [[300, 450, 750, 1500]] * 20 + [[750, 300, 450]] * 2
    assert answers(taught, [0] * 42, [[750, 1500], [750, 450, 300]]).verdicts == ["unknown", "match"]


def test_known_levels_in_a_new_order_match():
    taught = [[100, 200, 300, 400], [100, 500, 600, 700]]
    assert answers(taught, [0, 1], [[100, 400, 300, 200]]).verdicts == ["match"]


def test_emitters_with_the_same_vectors_are_ambiguous():
    given = answers([[500]] * 10, [3, 9] * 5, [[500]])
    assert given.verdicts == ["ambiguous"]
    assert given.labels[0, :3].tolist() == [3, 9, NOBODY]


def test_a_value_not_measured_here_or_in_training_fits_anything():
    taught = [[100, 2800, 300], [100, 9400, 500], [100, NAN, 700]]
    given = answers(taught * 5, [0, 1, 2] * 5, [[100, NAN, 500], [100, 5600, 700], [100, NAN, 700]])
    assert given.labels[:, 0].tolist() == [1, 2, 2]
    assert set(given.verdicts) == {"match"}


def test_a_strangers_histogram_is_unknown():
    taught = balanced_cases(PAPER_RADARS, 50, SCENARIOS["paper"])
    strangers = balanced_cases([Mode(pri=Fixed(pri_us=1234))], 20, SCENARIOS["paper"])
    assert set(recognise(taught, strangers, Histogram()).verdicts) == {"unknown"}


def test_a_tree_of_empty_vectors_knows_nothing():
    assert answers([[], []], [0, 1], [[100], []]).verdicts == ["unknown", "unknown"]


@pytest.mark.parametrize("merging", ["adjacent", "literal"])
@pytest.mark.parametrize("extractor", [MeanShift(rf=True), Histogram(bins=100)], ids=lambda each: each.name)
def test_updating_equals_fitting_from_scratch_in_any_order_and_numbering(extractor, merging):
    modes, tree = random_modes(8, rf_pw=True) + random_modes(4), IntervalTree(merging=merging)
    taught = balanced_cases(modes, 40, SCENARIOS["mixed"])
    vectors = extractor.extract(taught.trains)
    vectors = Vectors(vectors.values.round(1), vectors.offsets)  # Ties are where order could matter.
    asked = extractor.extract(random_cases(modes, 200, SCENARIOS["mixed"], 5).trains)

    shuffled = np.random.default_rng(0).permutation(len(vectors))
    late = (taught.truth[shuffled] % 3 == 0) | (shuffled % 2 == 0)
    first, second = shuffled[~late], shuffled[late]
    state = unpack_state(pack_state(tree.fit(vectors.take(first), taught.truth[first] * 1000 + 7)))
    updated = tree.predict(tree.update(state, vectors.take(second), taught.truth[second] * 1000 + 7), asked)
    fresh = tree.predict(tree.fit(vectors, taught.truth), asked)

    assert np.array_equal(updated.labels // 1000, fresh.labels)
    assert np.array_equal(updated.scores, fresh.scores, equal_nan=True)
    assert (updated.verdicts, updated.reasons) == (fresh.verdicts, fresh.reasons)


def test_each_node_counts_exactly_the_vectors_that_its_path_admits():
    taught = balanced_cases(random_modes(20), 20, SCENARIOS["mixed"])
    vectors = MeanShift().extract(taught.trains)
    tree = Tree.of(IntervalTree().fit(vectors, taught.truth))
    matrix = vectors.padded(vectors.lengths.max() + 1).astype(np.float32)
    matrix[matrix < 0] = END
    admitted = [vectors.lengths > 0]
    for node in range(1, len(tree.parent)):
        values = matrix[:, tree.feature[node]]
        admitted.append(
            admitted[tree.parent[node]] & (tree.low[node] <= values) & (values <= tree.high[node])
        )
        rows = slice(*tree.tally_offsets[node : node + 2])
        classes, counts = np.unique(taught.truth[admitted[node]], return_counts=True)
        assert (tree.tally_classes[rows].tolist(), tree.tally_counts[rows].tolist()) == (
            list(classes),
            list(counts),
        )


def test_the_description_can_be_followed_to_each_answer():
    tree = IntervalTree()
    lines = tree.describe(tree.fit(TABLE_1, TABLE_1_LABELS), dict(enumerate("abcd"))).splitlines()
    assert lines[2:7] == [
        "├─ value 1 is 100  (a ×1, b ×1, d ×1)",
        "│  ├─ no value 2 → a ×1",
        "│  └─ value 2 is 300  (b ×1, d ×1)",
        "│     ├─ no value 3 → b ×1",
        "│     └─ value 3 is 200 → d ×1",
    ]


def test_a_large_description_says_what_it_leaves_out():
    tree, labels = IntervalTree(), np.arange(1000)
    state = tree.fit(Vectors.from_matrix(np.c_[1.02**labels]), labels)
    assert tree.describe(state, {label: f"e{label}" for label in labels}).endswith("601 (vectors: 601)")
