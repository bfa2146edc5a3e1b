"""Trust, titles, pairs and lists of ids."""

import pandas as pd
import pytest

from icfsql.loading import stage_ids, stage_items, stage_pairs, stage_trust


def test_trust(read):
    result = read(" 1 2 1\n 1 2 1\n 3 3 1\n 4 5 0\n 6 7 1\n 6 7 -1\n", stage=stage_trust)
    assert result.data == [(1, 2), (3, 3)]
    assert (result.repeats, result.left_out, result.user_type) == (2, 2, "bigint")


def test_mutual_trust_has_one_id_type(read):
    result = read("friend_id,user_id\nann,1\n1,ann\n2,1\n", None, True, stage=stage_trust)
    assert result.data == [("1", "2"), ("1", "ann"), ("2", "1"), ("ann", "1")]
    assert result.types == {"truster_id": "VARCHAR", "trustee_id": "VARCHAR"}


def test_trust_that_does_not_fit(refusal):
    message = refusal("1,2\n1,ann\n", "bigint", stage=stage_trust)
    assert "line 2: the user 'ann'" in message
    assert "--user-type text" in message


@pytest.mark.parametrize(
    "text",
    [
        'genres,title,id\nA|B,"""Cats"", The: 2",1\nC,,2\n',
        '1::"Cats", The: 2::A|B\n2::::C\n',
        '1|"Cats", The: 2|01-Jan-1995||0\n2||01-Jan-1995||1\n',
        '1\t"Cats", The: 2\n2\t\n',
    ],
)
def test_titles(read, text):
    assert read(text, stage=stage_items).data == [(1, '"Cats", The: 2'), (2, None)]


def test_the_last_title_wins(read):
    result = read("1,Old Name\n1,=New Name\n", "text", stage=stage_items)
    assert (result.data, result.repeats) == ([("1", "=New Name")], 1)


def test_pairs_keep_order_and_repeats(read):
    result = read("2,1,4\n1,1,5\n2,1,3\n", "integer", "text", stage=stage_pairs)
    assert result.data == [(2, "1"), (1, "1"), (2, "1")]
    assert read("user,item\n", "integer", "text", stage=stage_pairs).data == []


@pytest.mark.parametrize(
    "source", ["3\n\n1\n", "In stock\nitem_id\n3\n3\n1\n", [3, 1], [(3,), (1,)], pd.Series([3, 1])]
)
def test_ids(read, source):
    assert read(source, "bigint", stage=stage_ids).data == [(3,), (1,)]


def test_a_list_of_ids_keeps_words_and_spaces(read, refusal):
    assert read("Toy Story\nauth0|1\n", stage=stage_ids).data == [("Toy Story",), ("auth0|1",)]
    assert "line 3: the id 'x'" in refusal("1\n\nx\n", "bigint", stage=stage_ids)
