import pytest

from icfsql.loading import Expected


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ("1,2,3,4,5,6\n7,8,9,1,2,3\n", "6 columns and no header"),
        ("1,2,881250949\n", "column 3 looks like timestamps"),
        ("1,2,2024-01-31\n", "column 3 looks like timestamps"),
        ("0,11,21,4\n1,12,22,5\n", "column 4 does not look like timestamps"),
        ("foo,bar,baz\n1,2,3\n", "usual name for the user"),
        ("user,item,stars,score\n1,2,3,4\n", "could be 'stars' or 'score'"),
        ("user,item,price\n1,2,3\n", "'price' may or may not be the rating"),
    ],
)
def test_doubt_shows_the_rows_and_names_the_option(refusal, text, doubt):
    message = refusal(text)
    assert doubt in message
    assert "--columns" in message
    assert text.splitlines()[0].replace(",", ", ") in message


def test_the_surer_name_wins_and_the_summary_says_so(read):
    result = read("title,username,movieId,userId,Rating\nUp,ann,7,1,4\n")
    assert result.columns == {"user": "userId", "item": "movieId", "rating": "Rating"}
    assert result.data == [(1, 7, 4, None)]


@pytest.mark.parametrize("columns", ["Wer, was ,NOTE", [3, 1, "Note"]])
def test_columns_by_name_or_position(read, columns):
    assert read("Umfrage\nWas;Note;Wer\n7;4;1\n", columns=columns).data == [(1, 7, 4, None)]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [("1", "form"), ("1,2,9", "no column 9"), ("0,1", "no column 0"), ("1,1", "twice"), ("a,b", "named 'a'")],
)
def test_wrong_columns(refusal, columns, cause):
    assert cause in refusal("1,2,3\n", columns=columns)


def test_a_first_row_of_words_is_data_unless_it_heads_numbers(read):
    assert read("ann,pen\nbob,ink\n").kept == 2
    assert read("ann,10\n1,20\n").kept == 2
    assert read("ann,pen\nbob,ink\n", header=True, columns="1,2").kept == 1
    assert read("user,item\nbob,ink\n", header=False).kept == 2


def test_pandas_column_numbers_are_not_taken_for_a_rating(read, refusal):
    text = "0,1,2\n5,6,4\n"
    assert "--no-header" in refusal(text)
    assert read(text, header=True).columns == {"user": "0", "item": "1", "rating": "2"}
    assert read(text, header=False).kept == 2


def test_interactions(read):
    result = read("1,2,86400000\n", columns="1,2,,3")
    assert (result.feedback, result.scale) == ("interactions", None)
    assert [(*row[:3], str(row[3])) for row in result.data] == [(1, 2, 1.0, "1972-09-27 00:00:00")]
    assert read("order_id,customer,sku,note\n5,1,2,gift\n").data == [(1, 2, 1.0, None)]


@pytest.mark.parametrize(("text", "feedback"), [("1,2\n", "ratings"), ("1,2,3\n", "interactions")])
def test_the_other_kind_of_feedback_is_refused(refusal, text, feedback):
    message = refusal(text, Expected(feedback=feedback))
    assert f"holds {feedback}" in message
    assert "--columns" in message
