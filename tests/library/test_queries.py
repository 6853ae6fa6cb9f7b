from dataclasses import replace

import numpy as np
import pytest

from tests.helpers import STRANGER, heard, register
from workbench import WorkbenchError


@pytest.fixture(autouse=True)
def _three_nights(library):
    register(library)
    nights = [
        ("harbour", 9400, 358, "roof", "2020-12-01T23:59:58"),
        ("airport", 2800, 90, "hill", "2020-12-02T00:00:00"),
        (STRANGER, 1300, 4, None, None),
    ]
    for number, (radar, rf_mhz, aoa_deg, site, start) in enumerate(nights, 1):
        trains = heard(radar, rf_mhz={"min": rf_mhz, "max": rf_mhz + 1})
        bearings = (aoa_deg + np.random.default_rng(0).normal(0, 3, len(trains.toa_us))) % 360
        library.recognize(
            replace(trains, aoa_deg=bearings), site=site, start=start, source=f"night-{number}.csv"
        )


def test_each_filter(library):
    cases = [
        ({}, [3, 2, 1]),
        ({"emitter": "airport"}, [2]),
        ({"verdict": "unknown"}, [3]),
        ({"since": "2020-12-02"}, [3, 2]),
        ({"until": "2020-12-01"}, [1]),
        ({"since": "7d"}, [3]),
        ({"min_confidence": 0.9, "verdict": "match"}, [2, 1]),
        ({"source": "night-1.csv"}, [1]),
        ({"site": "hill"}, [2]),
        ({"site": "'; DROP TABLE runs; --"}, []),
        ({"model": "pri-match", "run": 2}, [2]),
        ({"pri": 835}, [1]),
        ({"pri": "1250"}, [2]),
        ({"pri": "1500..2300"}, [3]),
        ({"rf": 2805}, [2]),
        ({"aoa": "350..10"}, [3, 1]),
        ({"aoa": "-10..0"}, [1]),
        ({"aoa": 1}, [3, 1]),
        ({"aoa": (0, 360)}, [3, 2, 1]),
        ({"limit": 1, "before": 3}, [2]),
    ]
    assert [(filters, [each.id for each in library.recognitions(**filters)]) for filters, _ in cases] == cases


def test_mistyped_filter_is_an_error_and_not_an_empty_list(library):
    for filters in [
        {"emitter": "habour"},
        {"verdict": "matched"},
        {"model": "tre"},
        {"since": "1/12/2026"},
        {"rf": "2,8"},
        {"min_confidence": 99},
        {"sight": "roof"},
        {"run": 10**30},
    ]:
        with pytest.raises(WorkbenchError):
            library.count_recognitions(**filters)


def test_stats_by_each_grouping(library):
    def counts(by, **filters):
        return [(group[by], group["count"]) for group in library.recognition_stats(by, **filters)]

    assert counts("emitter") == [("airport", 1), ("harbour", 1), (None, 1)]
    assert counts("verdict") == [("match", 2), ("unknown", 1)]
    assert counts("source", site="roof") == [("night-1.csv", 1)]
    assert counts("day", until="2021-01-01") == [("2020-12-01", 1), ("2020-12-02", 1)]


def test_views_hold_the_current_answers(library):
    library.correct(3, "weather")
    with library.database.reading() as db:
        heard_now = db.exec_driver_sql(
            "SELECT source, emitter FROM current_recognitions ORDER BY source"
        ).all()
        assert db.exec_driver_sql("SELECT count(*) FROM recognition_history").scalar() == 4
        assert db.exec_driver_sql("SELECT emitter FROM current_samples").all() == [("weather",)]
    assert heard_now == [("night-1.csv", "harbour"), ("night-2.csv", "airport"), ("night-3.csv", "weather")]


def test_numpy_ids_and_empty_keywords_mean_what_they_say(library):
    assert library.confirm(np.int64(1)).emitter == "harbour"
    assert [each.id for each in library.recognitions(run=np.int64(2), emitter=None, since=None)] == [2]
    assert library.remove_samples(np.array([1])) == 1
    assert library.remove_recognitions(np.array([2, 3])) == 2
    assert len(library.emitters(pri=None)) == 3


def test_common_values_are_found_like_rare_ones(library, monkeypatch):
    monkeypatch.setattr("workbench.store.filters.RARE", 1)
    test_each_filter(library)
