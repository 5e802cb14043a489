import pytest

from experiments.errors import CredenceError
from experiments.protocol.materials import read_materials


def test_columns_become_names_and_numbers():
    data = b"Events\nEvent;Base Rate (%);Code;Text\na;4,5%;007;NA\nb;12,500;8;5\nc;NA;9;some\n"
    assert read_materials(data, "f") == [
        {"event": "a", "base_rate": "4,5%", "code": "007", "text": "NA"},
        {"event": "b", "base_rate": {"text": "12,500", "number": 12.5}, "code": "8", "text": "5"},
        {"event": "c", "base_rate": None, "code": "9", "text": "some"},
    ]


def test_row_numbers_from_r_are_dropped():
    assert read_materials(b'"","event"\n"1","a"\n"2","b"\n', "f") == [{"event": "a"}, {"event": "b"}]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"event,rate\n", "no rows"),
        (b"event,rate,Rate\na,1,2\n", "more than one column rate"),
        (b"event,,rate\na,note,2\n", "row 2, column 2 needs a name"),
        (b"event,rate\na,1\nb,#DIV/0!\n", "row 3, column “rate” holds the formula error"),
        (b"event;damages\na;12.500\nb;800\n", "row 2, column “damages”.*thousands or decimals"),
    ],
)
def test_faults_are_named(data, message):
    with pytest.raises(CredenceError, match=message):
        read_materials(data, "f")
