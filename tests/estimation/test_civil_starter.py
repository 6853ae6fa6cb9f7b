from importlib.resources import files

import pytest
import yaml

from workbench.pri import Fixed, Mode, parse_emitter
from workbench.pri.ambiguity import clashes

TEXT = files("workbench").joinpath("starters/civil.yaml").read_text(encoding="utf-8")
EMITTERS = {data["name"]: parse_emitter(data) for data in yaml.safe_load(TEXT)["emitters"]}


def test_every_emitter_has_a_source_and_says_how_far_to_trust_it():
    assert len(EMITTERS) == 19
    for emitter in EMITTERS.values():
        assert emitter.source
        assert {"measured", "nominal"} & set(emitter.tags)
        assert all(mode.rf_mhz and mode.pw_us for mode in emitter.modes)


@pytest.mark.parametrize("pri_us", [1093.23, 1686.46, 1966.67, 2866.67, 3140.10])
def test_the_weather_radar_covers_what_another_site_was_measured_to_send(pri_us):
    measured = Mode(pri=Fixed(pri_us=pri_us, tolerance=0), rf_mhz=2893.44, pw_us=1.6)
    (clash,) = clashes([measured], EMITTERS["WSR-88D"].modes)
    assert "first lies inside the second" in clash.why
