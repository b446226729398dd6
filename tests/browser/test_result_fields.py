from tests.support.surface import released
from tests.support.tour import result_fields


def test_every_released_result_field_is_still_given(root):
    assert sorted(released("results") - result_fields(root)) == []
