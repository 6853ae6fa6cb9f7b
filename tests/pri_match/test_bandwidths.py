import numpy as np
import pytest

from tests.helpers import new_library


@pytest.mark.parametrize(
    ("bandwidth_mhz", "sweep_mhz", "off_band", "emitter"),
    [(21.0, 20.0, 0, "wide"), (1.1, -1.0, 0, "narrow"), (0.05, 0.0, 0, None), (5.0, 5.0, 1, None)],
    ids=["wide", "narrow", "neither", "cut by the band's edge"],
)
def test_bandwidth_tells_two_chirps_apart(tmp_path, bandwidth_mhz, sweep_mhz, off_band, emitter):
    measured = {"rf_mhz": 2800, "pw_us": 40, "bandwidth_mhz": bandwidth_mhz, "sweep_mhz": sweep_mhz}
    pulses = {name: np.full(200, float(value)) for name, value in (measured | {"off_band": off_band}).items()}
    with new_library(tmp_path / "chirps.db") as library:
        for name, stated_mhz in (("wide", 20), ("narrow", 1)):
            library.add_emitter(name, pri=1130, rf=2800, pw=40, bandwidth=stated_mhz)
        (result,) = library.recognize(pulses | {"toa_us": 1130.0 * np.arange(200)})
        verdict = "match" if emitter else "ambiguous" if off_band else "unknown"
        assert (result.verdict, result.emitter) == (verdict, emitter)
        assert library.tracks()[0].bandwidth_mhz == bandwidth_mhz
