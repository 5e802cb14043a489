import pytest

from experiments.authoring import lot_r
from experiments.errors import CredenceError
from experiments.protocol.loader import as_document, built_in

ITEMS = [f"It's statement {letter}, of sorts." for letter in "ABCDEFGHIJ"]


@pytest.mark.parametrize(
    "form", ["{1}", "{0}. {1}", "({0}) {1}\r\n", "{0}\t{1} (R)", "[{0}. {1}]", "___ {0}) {1}*", "• {1}"]
)
def test_items_are_read_however_they_are_listed(form):
    assert lot_r.read_items("\n".join(form.format(*each) for each in enumerate(ITEMS, 1))) == ITEMS


def test_numbers_decide_the_order_and_wrapped_lines_are_joined():
    lines = [f"{number}. {item}".replace(", ", ",\n") for number, item in enumerate(ITEMS, 1)]
    assert lot_r.read_items("\n".join(reversed(lines))) == ITEMS


@pytest.mark.parametrize(
    "lines", [ITEMS[:6], [*ITEMS[:9], ITEMS[0]], ["A title", *(f"{n}. {item}" for n, item in enumerate(ITEMS[:9], 1))]]
)
def test_anything_but_the_ten_is_refused(lines):
    with pytest.raises(CredenceError):
        lot_r.read_items("\n".join(lines))


def test_the_stand_ins_cannot_pass_for_the_scale():
    document = as_document(built_in("life-events"))
    with pytest.raises(CredenceError, match="stand-ins"):
        lot_r.paste(document, "\n".join(row["label"] for row in lot_r.stand_in(document)[1]["rows"]))
