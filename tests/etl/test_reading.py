"""Files as people save them give what a clean one gives, or else a message."""

import gzip
import io
from datetime import date

import polars as pl
import pytest
import xlsxwriter

from etl.config.source import Dialect
from etl.reading import dates
from etl.reading.header import Request
from etl.reading.inputs import read_file
from etl.reading.spelling import Spelling
from etl.reading.texts import read_texts
from oncochart import InputError

CLEAN = "id,day,size\n007,2021-03-14,1.5\n008,2021-04-02,1200\n"
ROWS = [("007", "2021-03-14", "1.5"), ("008", "2021-04-02", "1200")]


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", columns=("c0", "c1", "c2"), **settings):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        dialect = Dialect(**settings)
        table = read_file(path, name, Request(dialect, ["id", "day", "size"]))
        rows = pl.concat(table.chunks)
        spelling = Spelling(name, dialect, table.separator, {"c1": "day"}, {"c2": "size"})
        spelling.observe(rows)
        spelling.settle()
        return spelling.respell(rows).select(columns).rows()

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",\n").replace("size,", "size"),
        CLEAN.replace("id,day,size", " ID ,Day,SIZE"),
        CLEAN.replace("\n0", "\n\n,,\n   \n0"),
        "Monthly export\nMade on Monday, by the registry\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        CLEAN + "Total,,1201.5\n",
        CLEAN.replace("\n008", "\nid,day,size\n008"),
        'size,note,day,id\n1.5,"two\nlines",14/03/2021,007\n"1,200",5" long,02/04/2021,008\n',
        "id;day;size\n007;14.03.2021;1,5\n008;2.4.2021;1.200\n",
        "id;day;size\n007;03/14/2021;1,5\n008;04/02/2021;1 200\n",
        "id,day,size\n007,14-Mar-21,1.5\n008,2 April 2021,1200\n",
        'id,day,size\n007,"March 14, 2021",1.5\n008,20210402,1200\n',
        "id,day,size\n007,2021/3/14,1.5\n008,2021-04-02T00:00:00+02:00,1200\n",
    ],
)
def test_as_saved(read, content):
    assert read(content) == ROWS


def test_gzip_and_a_stated_encoding(read):
    assert read(gzip.compress(CLEAN.encode("utf-16")), "table.CSV.GZ", encoding="utf-16") == ROWS


def test_a_workbook(read):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yy"}) as book:
        book.add_worksheet("About").write(0, 0, "An export")
        sheet = book.add_worksheet("Data")
        for line, row in enumerate(
            [
                ("ID", "Day", "Size"),
                ("007", date(2021, 3, 14), 1.5),
                ("008", date(2021, 4, 2), 1200),
            ]
        ):
            sheet.write_row(line + 2, 1, row)
    assert read(file.getvalue(), "table.xlsx") == ROWS
    assert read(file.getvalue(), "table.xlsx", ["line"]) == [(4,), (5,)]


def test_parquet(read):
    file = io.BytesIO()
    days = [date(2021, 3, 14), date(2021, 4, 2)]
    pl.DataFrame(
        {"other": [1, 2], "size": [1.5, 1200], "id": ["007", "008"], "day": days}
    ).write_parquet(file)
    assert read(file.getvalue(), "table.parquet") == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,day,size\n1,01/02/2021,1\n", "column 'day'.*day-first or month-first.*`date_order`"),
        ("id,day,size\n1,13/02/2021,1\n2,02/13/2021,1\n", "day-first dates.*month-first dates"),
        ('id,day,size\n1,,"5,2"\n', "column 'size'.*decimal comma or part a list"),
        ("id\tday\tsize\n1\t\t1,234\n", "thousands.*`decimal`"),
        ("id;day;size\n1;;1.234\n", "thousands.*`decimal`"),
        (CLEAN.replace("007", "Zoë").encode("cp1252"), "not utf-8.*`encoding`"),
        ((CLEAN + "1,,1\n" * 99_999 + "Zoë,,1\n").encode("cp1252"), "not utf-8.*`encoding`"),
        (CLEAN.encode("utf-16-le"), "not utf-8.*`encoding`"),
        (CLEAN.replace("size", "sizes"), "no column 'size'. Did you mean 'sizes'"),
        (CLEAN.replace("day", "ID"), "2 columns|no column"),
        (CLEAN.replace("1.5", '"1.5'), "row 2: a quotation mark is not closed"),
        (CLEAN.replace("007", '"007'), "row 2: a quotation mark is not closed"),
        (CLEAN + "1,," + "x" * 20_000_000, "longer than the limit"),
        ("\n\n", "is empty"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_message_names_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_file_with_no_header_shows_none_of_its_values(tmp_path):
    path = tmp_path / "people.csv"
    path.write_text("Brown,1960-03-15\nWhite,1950-07-20\n")
    with pytest.raises(InputError, match=r"no column 'born'\. Check the header"):
        read_file(path, path.name, Request(Dialect(), ["born"]))


def test_damaged_gzipped_lines_are_explained(tmp_path):
    path = tmp_path / "reports.jsonl.gz"
    path.write_bytes(gzip.compress(b"")[:10] + b"\xff" * 20)
    with pytest.raises(InputError, match="Cannot read"):
        list(read_texts(path, Dialect(), "text", None))


def test_settings_settle_what_a_file_does_not(read):
    content = "id;day;size\n1;01/02/2021;1.234\n"
    assert read(content, date_order="day-first", decimal=",") == [("1", "2021-02-01", "1234")]
    assert read(content, date_order="month-first", decimal=".") == [("1", "2021-01-02", "1.234")]
    assert read("id,day,size\n1,44228,?!\n", date_format="excel", missing=["?!"]) == [
        ("1", "2021-02-01", None)
    ]


def test_rows_keep_their_numbers_across_chunks(read, monkeypatch):
    monkeypatch.setattr("etl.reading.delimited.CHUNK_BYTES", 1)
    monkeypatch.setattr("etl.reading.delimited.BLOCK_BYTES", 256)
    lines = [f"{n},," + ("1" if n % 7 else "1,2" if n % 2 else "x" * 30) for n in range(2, 500)]
    rows = read("\n".join(["id,day,size", *lines]), columns=["c0", "line", "fault"])
    assert [(int(n), line) for n, line, _ in rows] == [(n, n) for n in range(2, 500)]
    assert [line for _, line, fault in rows if fault] == list(range(7, 500, 14))


def test_a_cell_past_the_limit_spoils_its_row(read):
    (fault,), (none,) = read(CLEAN.replace("1.5", "9" * 10_001), columns=["fault"])
    assert "10,000 characters" in fault
    assert none is None


def test_a_two_digit_birth_year_is_not_guessed():
    texts = pl.Series(["14/03/20", "14/03/75"])
    assert dates.to_iso(texts, "day-first").to_list() == ["2020-03-14", "1975-03-14"]
    assert dates.to_iso(texts, "day-first", births=True).to_list() == [None, "1975-03-14"]


def test_times_keep_the_local_clock():
    texts = pl.Series(["3/14/2021 1:05 PM", "2021-03-14T23:30:00.250-05:00", "3/14/2021 12:00 am"])
    assert dates.to_iso(texts, "month-first").to_list() == [
        "2021-03-14 13:05:00",
        "2021-03-14 23:30:00.25",
        "2021-03-14",
    ]
