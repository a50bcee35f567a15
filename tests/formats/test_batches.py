"""How a field's name finds its values in a table of rows."""

import pytest

from govbot.formats.batches import Table


@pytest.mark.parametrize("order", [1, -1])
def test_a_dotted_name_finds_flattened_and_nested_rows_side_by_side(order):
    rows = [{"meta.lang": "tr"}, {"meta": {"lang": "de"}}, {"Meta.Lang": "en"}, {"meta": "plain"}]
    assert Table(rows[::order]).column("meta.lang") == ["tr", "de", "en", None][::order]


def test_the_exact_spelling_wins_where_a_row_has_several():
    row = {"META.LANG": "en", "meta.lang": "tr", "meta": {"lang": "de"}}
    assert Table([row]).column("meta.lang") == ["tr"]
    assert Table([row]).column("meta.script") is None
