import pytest

from wicnn.errors import InputError
from wicnn.recordings.bearings import parse_bearing

PUBLISHED_6205 = (5.4152, 3.5848, 4.7135, 0.3983)  # CWRU Bearing Data Center


@pytest.mark.parametrize(
    "bearing",
    [
        "6205",
        "6205.0",
        " SKF 6205-2RS JEM",
        "6205-2RS JEM SKF",
        "6205ZZ/C3",
        "balls=9 ball_diameter=7.94 pitch_diameter=39.04",
        "Balls: 9; ball_diameter: 7,94; pitch_diameter: 39,04; angle_deg: 0",
        {"balls": 9, "ball_diameter": 0.3126, "pitch_diameter": 1.537},
        "BPFI=5.4152,BPFO=3.5848",
        {"inner": 5.4152, "outer": 3.5848},
    ],
)
def test_ways_to_name_a_6205(bearing):
    assert parse_bearing(bearing) == pytest.approx(PUBLISHED_6205, rel=2e-4)


def test_stated_orders_stand_and_unknown_is_none():
    assert parse_bearing("inner=7 outer=5 ball=6.1 cage=0.4") == (7, 5, 6.1, 0.4)
    assert parse_bearing("") is parse_bearing(" Unknown") is None


@pytest.mark.parametrize(
    ("bearing", "message"),
    [
        ("62052", "not in the catalog"),
        ("16205", "not in the catalog"),
        ("6205/6203", "not in the catalog"),
        ("balls=9 ball_diameter=7.94", "not understood"),
        ("inner=5 outer=3 inner=6", "not understood"),
        ("inner=5 outer=-3", "not understood"),
        ("balls=9 ball_diameter=7.94 pitch_diameter=1.537", "cannot be built"),
        ("balls=8.5 ball_diameter=7.94 pitch_diameter=39", "cannot be built"),
        ("inner=162 outer=107", "not Hz"),
        ("inner=3.6 outer=5.4", "inner > outer"),
    ],
)
def test_refusals(bearing, message):
    with pytest.raises(InputError, match=message):
        parse_bearing(bearing)
