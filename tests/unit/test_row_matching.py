import pytest

from reticle.host.engine.row_matching import differences


@pytest.mark.parametrize(
    ("pattern", "value", "fits"),
    [
        (1999, 1999, True),
        (1999, 199, False),
        (19.9, "19.90", True),
        ("19.90", 19.9, True),
        ("007", 7, False),
        (True, 1, True),
        (True, 2, False),
        (False, None, False),
        (None, None, True),
        (None, "", False),
        (0, None, False),
        ("*", 0, True),
        ("*", None, False),
        ("ada", "Ada", False),
        ("2026-03-01T12:30:00Z", "2026-03-01 12:30:00.000+00:00", True),
        ("2026-03-01T12:30:00Z", "2026-03-01 12:30:00+02:00", False),
        ("2026-03-01 12:30:10", "2026-03-01 12:30:01", False),
        ("0A1B2C3D-0000-4000-8000-000000000001", "0a1b2c3d000040008000000000000001", True),
        ({"size": 2}, '{"size": 2, "colour": "red"}', True),
        ({"size": 2}, '{"size": 3}', False),
        ({"$gt": 5}, "5.01", True),
        ({"$gt": 5}, None, False),
    ],
)
def test_a_value_fits_however_its_database_spells_it(pattern, value, fits):
    assert differences({"Cell": pattern}, {"cell": value}) == ([] if fits else ["Cell"])


def test_a_column_that_is_not_there_fits_nothing():
    assert differences({"other": None, "cell.size": None}, {"cell": "{}"}) == ["other", "cell.size"]
