"""Ids, ratings and times."""

import csv
import io
import random
from datetime import datetime
from uuid import UUID

import pytest

from icfsql.loading import Expected
from icfsql.scale import Scale


def test_one_odd_id_on_the_last_line_makes_the_column_text(read):
    result = read("".join(f"{user},1,4\n" for user in range(1, 30_000)) + "007,1,4\n")
    assert result.types == {
        "user_id": "VARCHAR",
        "item_id": "BIGINT",
        "rating": "DOUBLE",
        "rated_at": "TIMESTAMP",
    }
    assert [row[0] for row in result.data] == [*map(str, range(1, 30_000)), "007"]


@pytest.mark.parametrize(
    "odd", ["+7", "-0", "1e5", "7.0", "0x10", "1_0", str(2**63), "O'Brien", "日本", "a b|c"]
)
def test_ids_come_back_as_given(read, odd):
    assert [row[0] for row in read(f"7,1,4\n{odd},1,4\n").data] == ["7", odd]


def test_integers_up_to_the_limit(read):
    assert read(f"{2**63 - 1},0,4\n-5,0,4\n").data == [(2**63 - 1, 0, 4, None), (-5, 0, 4, None)]


@pytest.mark.parametrize(("id_type", "odd"), [("bigint", "007"), ("integer", str(2**31)), ("uuid", "x")])
def test_ids_that_do_not_fit_are_refused_and_never_skipped(refusal, id_type, odd):
    message = refusal(f"user,item\n\n1,{odd}\n", Expected(item_type=id_type), skip_bad_rows=True)
    assert f"line 3: the item '{odd}'" in message
    assert "icfsql convert DB --item-type text" in message


def test_expected_types(read):
    key = UUID(int=0xABC)
    result = read(f"{key},7\n{str(key).upper()},7\n", Expected(user_type="uuid", item_type="text"))
    assert (result.data, result.repeats) == ([(key, "7", 1, None)], 1)


def test_ids_that_went_through_floats(read, refusal):
    assert "--user-type bigint" in refusal("7.0,1,4\n8.0,1,4\n")
    assert [row[0] for row in read("7.0,1,4\n8.0,1,4\n", Expected(user_type="bigint")).data] == [7, 8]
    assert "line 2: the item '9.78032E+12'" in refusal("1,5,4\n1,9.78032E+12,4\n")


def test_na_is_a_gap_among_numbers_and_an_id_among_words(read, refusal):
    assert "line 2: the user 'NA' stands for a missing value" in refusal("1,1\nNA,1\n")
    assert read("ZA,1\nNA,1\n").kept == 2


def test_the_latest_repeat_wins_and_keeps_its_place(read):
    result = read("user,item,rating,time\n1,1,1,300\n2,1,1,5\n1,1,2,200\n1,1,3,\n2,1,4,5\n3,1,5,\n")
    assert [row[:3] for row in result.data] == [(1, 1, 1), (2, 1, 4), (3, 1, 5)]
    assert (result.rows, result.repeats, result.users, result.items) == (6, 3, 3, 1)


def test_order_and_repeats_across_row_groups(read):
    rng = random.Random(7)
    rows = [(rng.randrange(900), rng.randrange(900), rng.randint(1, 5)) for _ in range(260_000)]
    last = {row[:2]: at for at, row in enumerate(rows)}
    result = read("".join(f"{user},{item},{rating}\n" for user, item, rating in rows))
    assert result.data == [(*rows[at], None) for at in sorted(last.values())]


def test_times_in_every_form_are_utc(read):
    forms = [
        *(str(1706695200 * 1000**power) for power in range(4)),
        "2024-01-31T12:00:00+02:00",
        "2024-01-31 11:00:00 Europe/Paris",
        "2024-01-31 10:00",
        "20240131100000",
        "31.01.2024 10:00",
        "1/31/2024 10:00 AM",
    ]
    result = read("user,item,time\n" + "".join(f"{at},1,{form}\n" for at, form in enumerate(forms)))
    assert [row[3] for row in result.data] == [datetime(2024, 1, 31, 10)] * len(forms)
    assert read("user,item,date\n1,1,45322.5\n").data[0][3] == datetime(2024, 1, 31, 12)


def test_day_and_month_are_never_guessed(read, refusal):
    text = "user,item,date\n1,1,01/02/2024\n"
    assert "--time-format" in refusal(text)
    assert "--time-format" in refusal(text + "2,1,13/02/2024\n3,1,02/13/2024\n")
    assert "--time-format" in refusal(text, time_format="%Q")
    assert read(text, time_format="%m/%d/%Y").data[0][3] == datetime(2024, 1, 2)
    assert read(text + "2,1,13/02/2024\n").data[0][3] == datetime(2024, 2, 1)


def test_scale_is_inferred_or_enforced(read, refusal):
    assert read("1,1,7\n").scale == Scale(1, 10)
    expected = Expected(scale=Scale(-0.1, 0.7))
    assert read("1,1,0.7\n1,2,\u22120.1\n", expected).scale == expected.scale
    message = refusal("1,1,0\n1,2,0.8\n", expected)
    assert "line 2: the rating '0.8' is outside the scale -0.1 to 0.7" in message
    assert "--scale" in message


BAD_ROWS = {
    "1,1,,": "rating is missing",
    "1,1,NaN,": "'NaN' is not a number",
    "1,1,1_0,": "'1_0' is not a number",
    "1,1,\x1b[2J,": r"'\x1b[2J' is not a number",
    "1,1,1e9,": "'1e9' is past the limit",
    '1,1,"1,234",': "decimals or thousands",
    "Total,,4,": "item is missing",
    "x" * 1001 + ",1,4,": "limit of 1,000 bytes",
    "1,1,4,infinity": "time 'infinity' is not understood",
    "user,item,rating,time": "header is repeated",
}


def test_bad_rows_are_refused_or_skipped_with_their_lines(read, refusal):
    text = "Title\nuser,item,rating,time\n\n5,5,5,\n" + "\n".join(BAD_ROWS)
    message = refusal(text)
    assert "line 5: the rating is missing" in message
    assert "--skip-bad-rows leaves out all 10" in message
    result = read(text, skip_bad_rows=True)
    assert (result.data, result.skipped) == ([(5, 5, 5, None)], 10)
    for line, (example, cause) in enumerate(zip(result.skipped_examples, BAD_ROWS.values(), strict=True), 5):
        assert example.startswith(f"line {line}: ")
        assert cause in example


def test_skipping_every_row_is_an_error(refusal):
    assert "every row is bad" in refusal("1,1,x\n", skip_bad_rows=True)


@pytest.mark.parametrize("rest", ["3,3,3\n4,4,4\n", '3,3,3\n"4",4,4\n'])
def test_an_open_quote_never_swallows_rows(refusal, rest):
    assert "line 2: the quotes do not match" in refusal('1,1,1\n2,"2,2\n' + rest, skip_bad_rows=True)


def test_bad_json_lines(read):
    good = '{"user": 1, "item": 1, "rating": 4}\n'
    result = read(good + "\n \n{oops\n[1]\n" + good.replace("4", "null"), skip_bad_rows=True)
    assert [example[:6] for example in result.skipped_examples] == ["line 4", "line 5", "line 6"]
    assert result.kept == 1


@pytest.mark.parametrize("seed", range(6))
def test_line_numbers_hold_through_blank_multiline_and_ragged_rows(read, seed):
    rng = random.Random(seed)
    file = io.StringIO()
    writer = csv.writer(file, delimiter=",;\t"[seed % 3], lineterminator="\n")
    writer.writerow(["user", "item", "rating", "review"])
    good, bad_lines = [], []
    for user in range(300):
        row = [user, "".join(rng.choices('ab,;"\n\\', k=3)).join("<>"), 4, rng.choice(["", "a\n\nb"])]
        if rng.random() < 0.1:
            writer.writerow(rng.choice([[], [""] * 4]))
        if rng.random() < 0.05:
            bad_lines.append(file.getvalue().count("\n") + 1)
            row = rng.choice([row[:2], [*row, "x"]]) if seed % 2 and user % 2 else [user, 1, "x", ""]
        else:
            good.append((*row[:3], None))
        writer.writerow(row)
    result = read(file.getvalue(), skip_bad_rows=True)
    assert (result.data, result.skipped) == (good, len(bad_lines))
    assert [example.split(":")[0] for example in result.skipped_examples] == [
        f"line {n}" for n in bad_lines[:10]
    ]
