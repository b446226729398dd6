"""When a stage ends the app's processes to put a snapshot back."""

import asyncio
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

import pytest

from reticle.host.stage.stage import Stage


@pytest.mark.parametrize(
    ("is_at_rest", "restores", "is_restored", "ends", "starts"),
    [
        (True, [True], True, 0, 0),
        (False, [True, True], True, 1, 1),
        (True, [False, True, True], True, 1, 1),
        (True, [False, False], False, 1, 0),
    ],
    ids=["idle", "still at work", "a lock that a crash left", "another schema"],
)
def test_a_snapshot_is_lost_only_if_ending_the_app_does_not_help(is_at_rest, restores, is_restored, ends, starts):
    stage = SimpleNamespace(
        _is_at_rest=AsyncMock(return_value=is_at_rest),
        _holds_later_job=Mock(return_value=False),
        _holds_data_in_memory=Mock(return_value=False),
        _data=SimpleNamespace(restore=AsyncMock(side_effect=restores), files=SimpleNamespace(is_remembered=False)),
        _sandbox=AsyncMock(),
        _start=AsyncMock(),
    )
    assert asyncio.run(Stage._restore(stage, {})) == is_restored
    assert (stage._sandbox.commands.end_all.await_count, stage._start.await_count) == (ends, starts)
