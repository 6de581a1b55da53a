import pytest

from model.errors import UserError
from monitor.kafka.marker import Marker, Position
from monitor.worker.extent import Extent
from monitor.worker.starts import go_on_from


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        (None, (10, None)),
        (Position(10, "a"), (10, None)),
        (Position(20, "a"), (20, None)),
        (Position(15), (15, None)),
        (Position(9, "a"), (10, "input_deleted")),
        (Position(15, "b"), (10, "input_recreated")),
        (Position(21, "a"), (20, "input_truncated")),
        (Position(21), (10, "input_recreated")),
    ],
)
def test_where_input_goes_on(marked, expected):
    assert go_on_from(marked, Extent("a", first=10, end=20)) == expected


def test_a_marker_survives_its_encoding():
    marker = Marker(4, Position(7, "a"), Position(0), "s")
    assert Marker.decode(marker.encode()) == marker


@pytest.mark.parametrize(
    ("data", "advice"), [(b'{"schema": 2, "other": []}', "Upgrade"), (b"\xff", "aston reset")]
)
def test_a_newer_or_broken_marker_is_refused(data, advice):
    with pytest.raises(UserError, match=advice):
        Marker.decode(data)
