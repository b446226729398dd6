import io
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reticle.host.native.frames import MAX_TO_BROWSER, BrokenFrame, encode, encode_text, read_frames


@pytest.mark.parametrize(
    "text", ["", "short", '"' * 3_000_000, "🙂" * 200_000], ids=["empty", "short", "quotes", "astral"]
)
def test_a_long_text_is_split_under_the_browsers_limit(text):
    frames = list(read_frames(io.BytesIO(encode_text("project", text))))
    assert "".join(each["text"] for each in frames) == text
    assert [each["more"] for each in frames] == [True] * (len(frames) - 1) + [False]
    assert max(len(encode(each)) for each in frames) <= MAX_TO_BROWSER


@pytest.mark.parametrize(
    "data", [b"\1", struct.pack("=I", 2**31), struct.pack("=I", 9) + b"{}", struct.pack("=I", 2) + b"[]"]
)
def test_a_broken_frame_ends_the_line(data):
    with pytest.raises(BrokenFrame):
        list(read_frames(io.BytesIO(data)))


@given(st.binary(max_size=40))
def test_any_bytes_give_objects_or_a_broken_frame(data):
    try:
        frames = list(read_frames(io.BytesIO(struct.pack("=I", len(data)) + data)))
    except BrokenFrame:
        return
    assert [type(each) for each in frames] == [dict]
