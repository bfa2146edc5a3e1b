"""However a file was saved, it gives the same ratings."""

import bz2
import gzip
import io
import lzma
import signal
import subprocess
import sys
import threading
from datetime import datetime

import openpyxl
import pytest

from icfsql.loading import stage_ratings
from icfsql.loading.cleaning import reading
from icfsql.loading.scratch import open_scratch

RATINGS = [(1, 10, 4.5, None), (2, 20, 3.0, None)]
CSV = "user,item,rating\n1,10,4.5\n2,20,3\n"
JSON_LINES = '{"user": 1, "item": 10, "rating": 4.5}\n\n{"rating": "3", "item": 20, "user": 2}\n'

FORMS = {
    "csv": CSV,
    "no header or last line end": "1,10,4.5\n2,20,3",
    "tabs": "1\t10\t4.5\n2\t20\t3\n",
    "double colons": "1::10::4.5\n2::20::3\n",
    "bars": "1|10|4.5\n2|20|3\n",
    "decimal commas": "1;10;4,5\n2;20;3,0\n",
    "decimal commas and spaces": "1 10 4,5\n2 20 3,0\n",
    "quoted decimal commas": '1,10,"4,5"\n2,20,3\n',
    "runs of spaces": "  user  item rating\n   1    10    4.5 \n   2    20      3\n",
    "padded cells": "1 , 10,\t4.5\n2, 20\u00a0, 3\n",
    "padded quotes": '"1",   "10",   "4.5"\n"2",   "20",   "3"\n',
    "title": 'My "best" ratings\nExported,2024-01-31\n\n' + CSV,
    "padded title, no header": "My ratings,,\n,,\n1,10,4.5\n2,20,3\n",
    "comments": "# made on Monday\n# by me\n1 10 4.5\n2 20 3\n",
    "separator line": "sep=;\n" + CSV.replace(",", ";"),
    "blank rows": "\nuser,item,rating\n\n1,10,4.5\n   \n,,\n2,20,3\n,\n\n",
    "trailing separators": "1,10,4.5,\n2,20,3,\n",
    "mixed line ends and a BOM": "\ufeffuser,item,rating\r\n1,10,4.5\r2,20,3\n",
    "Book-Crossing": '"User-ID";"ISBN";"Book-Rating";"x"\n"1";"10";"4.5";"a \\"b\\""\n"2";"20";"3";""\n',
    "other order, with a review": 'Stars,review,movieId,CUSTOMER_ID\n4.5,"so,\n\n""good""",10,1\n3,,20,2\n',
    "pandas index": ",user_id,item_id,rating\n0,1,10,4.5\n1,2,20,3.0\n",
    "JSON Lines": JSON_LINES,
    "gzip": gzip.compress(CSV.encode()),
    "bzip2": bz2.compress(CSV.encode()),
    "xz of JSON Lines": lzma.compress(JSON_LINES.encode()),
}


@pytest.mark.parametrize("form", FORMS)
def test_same_ratings(read, form):
    assert read(FORMS[form]).data == RATINGS


def test_named_encoding_and_delimiter(read):
    assert read("é~x~4\n".encode("utf-16"), encoding="utf-16", delimiter="~").data == [("é", "x", 4, None)]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_wrong_encoding_names_the_option(refusal, encoding):
    assert "--encoding" in refusal("Zoë,1,4\n".encode(encoding))


def test_standard_input_is_read_and_left_open(read, monkeypatch):
    stream = io.TextIOWrapper(io.BufferedReader(io.BytesIO(CSV.encode())))
    monkeypatch.setattr(sys, "stdin", stream)
    assert read("-").data == RATINGS
    assert not stream.closed


def test_a_name_is_never_a_pattern(read, saved):
    saved("9,9,1\n", "a1.csv")
    assert read(saved(CSV, "a[1]*'.csv")).data == RATINGS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("user,item,rating\n", "it has no rows"),
        ("1~2~3\n", "--delimiter"),
        (gzip.compress(CSV.encode(), mtime=0)[:-9], "cannot read"),
        (b"PAR1\x15 cut short", "cannot read"),
        (b"PK\x03\x04 cut short", "not a readable xlsx"),
        (b"\xd0\xcf\x11\xe0", "save it as xlsx"),
        ('[\n {"user": 1}\n]', "JSON array"),
        ('{\n "user": 1\n}', "not JSON Lines"),
        pytest.param(CSV + "x" * 100_001 + "\n", "line 4 is longer than the limit", id="long line"),
    ],
)
def test_unreadable_files(refusal, content, cause):
    assert cause in refusal(content)


def test_missing_file_folder_and_unknown_encoding(refusal, tmp_path):
    assert "No such file" in refusal(tmp_path / "gone\n.csv")
    assert "directory" in refusal(tmp_path)
    assert "--encoding 'klingon'" in refusal(CSV, encoding="klingon")


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        sheet["B4"].number_format = "000"
    book.save(path)
    return path


def test_workbook(read, refusal, tmp_path):
    day = datetime(2024, 1, 31, 10)
    rows = [["Survey"], [], ["User", "Item", "Stars", "Date"], [1.0, 7, 4.5, day], [], [2, 7, "good"]]
    path = workbook(tmp_path / "a.xlsx", notes=[["Read me"]], survey=rows)
    assert "row 6: the rating 'good'" in refusal(path)
    assert read(path, skip_bad_rows=True).data == [(1, "007", 4.5, day)]


def test_workbook_with_two_sheets_asks(read, refusal, tmp_path):
    path = workbook(tmp_path / "a.xlsx", old=[[1, 2, 3]], new=[[4, 5, 1]])
    assert "--sheet" in refusal(path)
    assert "no sheet 'newer'" in refusal(path, sheet="newer")
    assert read(path, sheet="new").data == [(4, 5, 1, None)]


def test_temporary_files_go(saved):
    with stage_ratings(saved(CSV)) as staged:
        assert staged.path.exists()
    assert not staged.path.parent.exists()


def test_callers_errors_pass_through(saved):
    with pytest.raises(UnicodeError, match="mine"), stage_ratings(saved(CSV)):
        raise UnicodeError("mine")


def test_ctrl_c_inside_a_query_is_a_keyboard_interrupt():
    with pytest.raises(KeyboardInterrupt), open_scratch() as scratch, reading("ratings.csv"):
        threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
        scratch.connection.execute("SELECT sum(hash(range)) FROM range(2_000_000_000)").fetchall()
    assert not scratch.folder.exists()


def test_pandas_is_not_imported_for_files_and_tuples(saved):
    code = (
        "import sys; from icfsql.loading import stage_ratings\n"
        "with stage_ratings(sys.argv[1]), stage_ratings([(1, 2)]): print('pandas' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, saved(CSV)], text=True) == "False\n"
