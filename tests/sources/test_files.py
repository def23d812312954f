"""Layouts, files as people save them, and the faults that the reader names."""

import gzip
import io
import os
import random
import sqlite3
import subprocess
import sys
import threading
from dataclasses import dataclass

import duckdb
import openpyxl
import pytest

from miner.backends.duckdb.engine import open_duckdb
from miner.errors import InputError, LimitError, UnclearError
from miner.model.source_spec import SourceSpec
from miner.model.spec import EngineSpec
from miner.model.tags import MAX_TAG_LENGTH
from miner.sources.base import SourceRows
from miner.sources.file import FileSource
from miner.sources.files.grid import open_table
from miner.sources.files.paths import MAX_LINE_LENGTH
from miner.sources.files.tags import FileTags


@dataclass
class Result:
    reading: SourceRows
    layout: str
    rows: list[tuple]

    @property
    def projects(self):
        found = {}
        for project, spelling, *_ in self.rows:
            if project is not None and spelling and spelling.strip():
                found.setdefault(project, set()).add(spelling.strip())
        return found

    @property
    def baskets(self):
        return list(self.projects.values())


def read(data, lines=False, **options):
    source = FileSource(data, SourceSpec.of(options))
    with open_duckdb(EngineSpec()) as duck:
        tags = FileTags(duck, source.data, source.options)
        reading = tags.write(lines=True) if lines else tags.read()
        ids = "project::TEXT" if tags.roles.projects else "project"
        rows = duck.execute(f"SELECT {ids}, spelling{', line' * lines} FROM file_rows")
        return Result(reading, tags.roles.layout, rows)


@pytest.fixture
def file(tmp_path):
    def write(content, name="tags.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


CLEAN = 'project_id,tag_name\n1,café\n1,"TRAY, IN BED"\n2,1.10\n2,007\n007,NA\n007,true\n'
PROJECTS = {"1": {"café", "TRAY, IN BED"}, "2": {"1.10", "007"}, "007": {"NA", "true"}}
SEMICOLONS = "project_id;tag_name\n1;café\n1;TRAY, IN BED\n2;1.10\n2;007\n007;NA\n007;true\n"
AS_SAVED = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "bars": SEMICOLONS.replace(";", "|").replace("TRAY, IN BED", '"TRAY, IN BED"'),
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode("cp1252")),
    "blank rows": "\n" + CLEAN.replace("\n2", "\n\n,\n   \n2") + ",\n\n",
    "title": "Tags, by project\n\n" + CLEAN,
    "title over two lines": '"Tags\nby project",\r\n,\r\n' + CLEAN.replace("\n", "\r\n"),
    "export details": "Exported,2024-01-01\nBy,Ann\n" + CLEAN,
    "excel hint": "sep=;\n" + SEMICOLONS,
    "padding": CLEAN.replace("1,", " 1 ,   ").replace('BED"', 'BED" ').replace("_id,", "_id , "),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "no header": CLEAN.partition("\n")[2],
    "title and no header": "My tags\n" + CLEAN.partition("\n")[2],
    "export details and no header": "Exported,today\nBy,Ann\n\n" + CLEAN.partition("\n")[2],
    "other words": CLEAN.replace("project_id,tag_name", "Vorgang,Schlagwort"),
    "joined files": CLEAN + CLEAN,
    "no last line end": CLEAN.rstrip(),
}


@pytest.mark.parametrize("lines", [False, True])
@pytest.mark.parametrize("form", AS_SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(file, form, lines):
    result = read(file(AS_SAVED[form]), lines)
    assert result.projects == PROJECTS
    assert all(row[0] and row[1] for row in result.rows)


def test_the_reading_says_how_the_file_was_read(file):
    reading = read(file(("Crème brûlée\n\n" + SEMICOLONS * 2).encode("cp1252"))).reading
    assert reading.description == (
        "long layout, semicolon-separated Windows-1252, header on line 3;"
        " projects in project_id, tags in tag_name"
    )
    assert reading.skipped == {"above the table": 1, "repeated header": 1}


AB_C = [{"a", "b"}, {"c"}]


@pytest.mark.parametrize(
    ("content", "options", "baskets"),
    [
        ("id,tag\n1,a\n1,b\n2,c\n", {}, AB_C),
        ("Item,When,Order No\na,x,1\nb,y,1\nc,z,2\n", {}, AB_C),
        ("id,project_id,tag_name\n7,1,a\n8,1,b\n9,2,c\n", {}, AB_C),
        ("id,qty,tag\n1,1,a\n1,1,b\n0,1,c\n", {}, AB_C),
        ("p1,a\np1,b\np2,c\n", {}, AB_C),
        ("p1,7\np2,9\np1,8\n", {}, [{"7", "8"}, {"9"}]),
        ("id,tag\n1,a\n1,b\n\ufeffid,tag\n2,c\n", {}, AB_C),
        ("0,1,2\na,b,\nc,,\nb,a,c\n", {}, [*AB_C, {"a", "b", "c"}]),
        ("id,tag\n1,0\n1,1\n2,1\n", {}, [{"0", "1"}, {"1"}]),
        (
            "x,Who,What\nx,u,a\ny,u,b\nz,v,c\n",
            {"project_column": "WHO", "tag_column": "what"},
            AB_C,
        ),
        ("x,u,a\ny,u,b\nz,v,c\n", {"project_column": "2", "tag_column": "3"}, AB_C),
        ("u,a\nu,b\nv,c\n", {"names": ("id", "tag")}, AB_C),
        ("u,a\nu,b\nv,c\n", {"layout": "long"}, AB_C),
        ("id,tags\n1,<a><b>\n2,<c>\n3,\n", {}, AB_C),
        ("<a><b>\n<c>\n", {}, AB_C),
        ("Tags\n<a b><c>\n<c>\n", {}, [{"a b", "c"}, {"c"}]),
        ('id,tags\n1,"[""a"", ""b""]"\n2,"[""c""]"\n3,[]\n', {}, AB_C),
        ('id,tags\n1,"[1.10, ""a, [1.5"", null]"\n2,[7]\n', {}, [{"1.10", "a, [1.5"}, {"7"}]),
        ("id,tags\n1,a|b\n2,c\n", {"tag_separator": "|"}, AB_C),
        ("id,tags\n1,a;b\n2,c;\n", {"tag_separator": ";"}, AB_C),
        ('id,tags\n1,"a, b"\n2,c\n', {"tag_separator": ","}, AB_C),
        ("id,tags\n1,a' b\n2,c\n", {"tag_separator": "' "}, AB_C),
        ("tags\na|b\nc\n", {"tag_separator": "|", "tag_column": "tags"}, AB_C),
        ("id,tags\n1,a|b\n2,c\n", {}, [{"a|b"}, {"c"}]),
        ("id,tag\n1,<b>\n1,bold\n", {}, [{"<b>", "bold"}]),
        ("a,b\nc\n", {}, AB_C),
        ("a;b\nc\n", {}, AB_C),
        ("a\tb\nc\n", {}, AB_C),
        (" a  b \nc \n", {}, AB_C),
        ("a|b\nc\n", {"tag_separator": "|"}, AB_C),
        ("a::b\nc\n", {"tag_separator": "::"}, AB_C),
        ("a,b\nc,d\n", {"layout": "baskets"}, [{"a", "b"}, {"c", "d"}]),
        ("a,b,c\nb,,\nc,a,\n", {}, [{"a", "b", "c"}, {"b"}, {"a", "c"}]),
        ("a,b,c\nb,c,d\nd,a,b\n", {}, [set("abc"), set("bcd"), set("abd")]),
        ("x, y;b\nc\nb;c;x, y\n", {}, [{"x, y", "b"}, {"c"}, {"b", "c", "x, y"}]),
        ("user,tag\ntag\nx,y,user\n", {}, [{"user", "tag"}, {"tag"}, {"x", "y", "user"}]),
        ("item1,item2\na,b\nc,\n", {}, AB_C),
        ("id,tag1,tag2\n1,a,b\n2,c,\n", {}, AB_C),
        ("1,a,b\n2,c\n", {"layout": "baskets", "project_column": "1"}, AB_C),
        ("a,b,c\n1,1,0\n0,0,1\n", {}, AB_C),
        ("a,b,c\nTrue,TRUE,false\n,False,true\n", {}, AB_C),
        ("id,a,b,c\n0,1,1,0\n1,0,0,1\n", {}, AB_C),
        (",a,b,c\n0,1,1,0\n1,0,0,1\n", {}, AB_C),
        ("a,b,c,who\n1,1,0,u\n0,0,1,v\n", {}, AB_C),
        ("Sales\n\na;b;c;\n1;1;0;\n0;0;1;\n", {}, AB_C),
        ("1 1 0\n0 0 1\n", {"names": ("a", "b", "c")}, AB_C),
        ("u,1,1,0\nv,0,0,1\n", {"names": ("a", "b", "c")}, AB_C),
        ("1 1 0\n0 0 1\n", {}, [{"column1", "column2"}, {"column3"}]),
        ('["a", "b"]\n\n["c"]\n', {}, AB_C),
        ('{"id": 1, "tags": ["a", "b"]}\n{"tags": ["c"], "id": 2, "x": {}}\n', {}, AB_C),
        ('{"id": 1, "tag": 1.10}\n{"id": 1, "tag": true}\n', {}, [{"1.10", "true"}]),
    ],
)
def test_layouts(file, content, options, baskets):
    assert read(file(content), **options).baskets == baskets


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a,b\nc,d\n", {}, "--layout baskets"),
        ("id,photo_id,tag\n1,10,a\n2,10,b\n3,11,a\n", {}, "--project-column"),
        ("skill,employee_id\npy,10\npy,11\nsql,10\nsql,11\nc,12\n", {}, "--project-column"),
        ("a,b\nb,c\na,c\n", {}, "--project-column 1 --tag-column 2"),
        ("1 2\n1 3\n2 3\n", {}, "--layout baskets"),
        ("1,a,b\n2,c\n3,a,c,d\n", {}, "--project-column"),
        ("when,who,what\nmon,ann,tea\ntue,bob,tea\n", {}, "--tag-column"),
        ("a,b;c\nd;e,f,g\nh\ni\n", {}, "--tag-separator"),
        ("Shop export\n\na,b\nb\na,c,d\n", {}, "line 1: 'Shop export' may be a title"),
        ("Exported,today\n\na,b\nb\na,c,d\n", {}, "line 1: 'Exported today' may be a title"),
        ("order,user,item\n1,2,a\n", {}, "--project-column"),
        (CLEAN, {"tag_column": "label"}, "no column 'label'.*1 'project_id', 2 'tag_name'"),
        (CLEAN, {"tag_column": "3"}, "no column '3'"),
        (CLEAN, {"tag_column": "1", "project_column": "project_id"}, "both mean project_id"),
        ("id,tag,tag\n1,a,b\n", {"tag_column": "tag"}, "position: 2 or 3"),
        (CLEAN, {"names": ("a", "b", "c")}, "3 names.*2 columns"),
        (CLEAN, {"layout": "wide"}, "long, baskets, matrix, table"),
        (CLEAN, {"encoding": "klingon"}, "Unknown --encoding"),
        (CLEAN, {"encoding": "ascii"}, "line 2: not valid ascii"),
        (CLEAN, {"sheet": "1"}, "not a workbook"),
        (CLEAN + "3,a,b\n", {}, "line 8: 3 cells in a table of 2"),
        (CLEAN + '3,"a\n4,b\n', {}, "line 8: a quote is not closed"),
        (CLEAN + '3,"a\n4,"b"\n', {}, "line 8: a quote is not closed"),
        ('a,b\n"c\nd\n', {}, "line 2: a quote is not closed"),
        ("a,b\n1,0\n0,x\n", {"layout": "matrix"}, "line 3: 'x' in column 'b'"),
        (
            "id,a,b\n" + "1,1,0\n" * 9 + "Total\n",
            {"layout": "matrix"},
            "line 11: 1 cells in a table of 3",
        ),
        ("", {}, "empty"),
        ("\ufeff \n,,\n", {}, "empty"),
        ("project_id,tag_name\n", {}, "a header but no rows"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), {}, "binary"),
        (CLEAN.encode("utf-16-le"), {}, "--encoding"),
        (gzip.compress(CLEAN.encode())[:-9], {}, "damaged or locked gzip"),
        (b"PK\x03\x04broken", {}, "damaged or locked .*workbook"),
        (b"PAR1\x15broken", {}, "damaged Parquet"),
        ("-- dump\n\nCREATE TABLE t (a int);\n", {}, "SQL dump"),
        ("<?xml version='1.0'?>\n<a/>", {}, "XML"),
        ('["a"]\n["b"\n', {}, "line 2: not JSON Lines"),
        ('["a"]\n{"b": 1}\n', {}, "line 2: not JSON Lines"),
        ('{"id": 1, "tags": [{"name": "a"}]}\n', {}, "not a flat list"),
    ],
)
def test_a_fault_or_a_doubt_is_named(file, content, options, message):
    with pytest.raises(InputError, match=message) as raised:
        read(file(content), **options)
    assert isinstance(raised.value, UnclearError) or "\n" not in str(raised.value)


def test_a_path_that_holds_no_tags(tmp_path):
    with pytest.raises(InputError, match=r"There is no file .*missing\.csv"):
        read(tmp_path / "missing.csv")
    with pytest.raises(InputError, match="no file in the folder"):
        read(tmp_path)
    sqlite3.connect(tmp_path / "a.db").execute("CREATE TABLE t (a)").connection.close()
    with pytest.raises(InputError, match="--source sqlite:///"):
        read(tmp_path / "a.db")


MANY = "id,tag\n" + "".join(f"{at},<t{at % 7}>\n" for at in range(20_000))


def test_what_the_head_suggests_is_checked_on_every_row(file):
    result = read(file(MANY + "x,plain\n"))
    assert result.projects["0"] == {"<t0>"}
    assert "not split because 'plain'" in result.reading.description
    with pytest.raises(InputError, match="line 20002: 3 cells"):
        read(file(MANY + "x,a,b\n"))
    with pytest.raises(InputError, match="line 5002: '3' in column 'b'"):
        read(file("a,b\n" + "0,1\n" * 5000 + "1,3\n"))
    assert read(file("a b\n" * 30_000 + "c,d\n"), layout="baskets").baskets[0] == {"a b"}


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_the_first_accent_may_come_late(file, encoding):
    assert read(file((MANY + "x,<½ €>\n").encode(encoding))).projects["x"] == {"½ €"}


@pytest.mark.parametrize("tag", ["É", "x°", "µm", "½", "e\u0301", "§", "😀", "\x1b[31mé"])
def test_utf8_is_never_taken_for_windows_1252(file, tag):
    assert read(file(f"id,tag\n1,{tag}\n")).baskets == [{tag}]


def test_the_encoding_can_be_named(file):
    assert read(file("id,tag\n1,чай\n".encode("cp1251")), encoding="cp1251").baskets == [{"чай"}]


def test_rows_with_a_blank_are_kept_for_the_caller_to_report(file):
    rows = read(file("id,tag\n1,a\n1,\n,b\n,\n2\n")).rows
    assert rows == [("1", "a"), ("1", None), (None, "b"), ("2", None)]


def test_lines_are_those_that_an_editor_shows(file):
    long = read(file('Title\n\nid,tag\n1,"a\nb"\n\n2,c\n'), lines=True)
    assert long.rows == [("1", "a\nb", 4), ("2", "c", 7)]
    baskets = read(file("\na,b\n\nc\n"), lines=True)
    assert baskets.rows == [(1, "a", 2), (1, "b", 2), (2, "c", 4)]
    matrix = read(file("a,b\n0,0\n\n0,1\n"), lines=True)
    assert (matrix.rows, matrix.reading.num_projects) == ([(2, "b", 4)], 2)


def test_limits_name_the_line(file):
    assert read(file(f"id,tag\n1, {'é' * MAX_TAG_LENGTH} \n")).baskets == [{"é" * MAX_TAG_LENGTH}]
    with pytest.raises(LimitError, match=r"line 3: the tag .* 255 characters"):
        read(file(f"id,tag\n1,a\n1,{'x' * (MAX_TAG_LENGTH + 1)}\n"))
    with pytest.raises(LimitError, match=r"line 20002: .* 4,000,000 characters"):
        read(file(MANY + "1," + "x" * MAX_LINE_LENGTH + "\n"))


def test_one_long_basket_among_many_short_ones(file):
    content = "a,b\nc\n" * 10_000 + ",".join(f"t{at}" for at in range(50_000)) + "\n"
    assert len(read(file(content)).rows) == 80_000


@pytest.mark.parametrize("name", ["t[1].csv", "t*.csv", "it's?.csv", "a\\b[.csv", "plain.csv.gz"])
def test_a_file_name_is_only_a_name(file, name):
    file("id,tag\n9,other\n", "t1.csv")
    assert read(str(file(CLEAN, name))).projects == PROJECTS


def test_standard_input_and_pipes(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode()))))
    assert read("-").projects == PROJECTS
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[CLEAN.encode()], daemon=True).start()
    assert read(pipe).projects == PROJECTS


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the data"])
    sheet = book.create_sheet("Data")
    for row in [["Title"], [], [None, "id", "tag"], [None, 1, "007"], [None, None, 2.5]]:
        sheet.append(row)
    sheet.merge_cells("B4:B5")
    book.save(path := tmp_path / "book.xlsx")
    assert read(path, lines=True).rows == [("1", "007", 4), ("1", "2.5", 5)]

    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(InputError, match=r"'Data', 'Data Copy'.*--sheet"):
        read(path)
    assert read(path, sheet="data").projects == {"1": {"007", "2.5"}}
    with pytest.raises(InputError, match="no sheet 'x'"):
        read(path, sheet="x")


def test_a_table_opens_as_text_columns(file, tmp_path):
    duck = duckdb.connect()
    content = "Survey\n\nEyes;Skin;Sex;\nlarge;dark;F;\n;;;\nlarge;;M;\nsmall\n"
    named = open_table(duck, file(content), SourceSpec(), tmp_path)
    bare = open_table(duck, file("1.0,a\n2.0,b\n", "b.csv"), SourceSpec(names=("x", "y")), tmp_path)
    assert (named.names, named.head(1)) == (("Eyes", "Skin", "Sex"), ["dark"])
    assert named.execute(f"SELECT {', '.join(named.columns)} FROM {named.view}") == [
        ("large", "dark", "F"),
        (None, None, None),
        ("large", None, "M"),
        ("small", None, None),
    ]
    assert bare.names == ("x", "y")
    assert bare.execute(f"FROM {bare.view}") == [("1.0", "a"), ("2.0", "b")]


def test_a_clean_file_is_not_copied_and_imports_nothing_heavy(file, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    script = """
import pathlib, sys, duckdb
from miner.backends.duckdb.engine import DuckDB
from miner.sources.files.tags import FileTags
from miner.model.source_spec import SourceSpec
FileTags(DuckDB(duckdb.connect(), pathlib.Path(sys.argv[2])), sys.argv[1], SourceSpec()).read()
print({"pandas", "polars", "pyarrow", "python_calamine"} & set(sys.modules))
"""
    output = subprocess.check_output([sys.executable, "-c", script, file(CLEAN), scratch])
    assert output.strip() == b"set()"
    assert not [path for path in scratch.glob("*/*") if path.is_file()]


@pytest.mark.parametrize("seed", range(40))
def test_the_fast_and_the_slow_reader_agree(file, seed):
    chance = random.Random(seed)
    titles = chance.choices(["", "Title", '"two\nlines"', '"two\r\nlines",', ","], k=seed % 3)
    tags = ["a", '"x\ny"', '"x\r\ny"', '"q""r"', '5" disk', '"a,b"', ' "z"', '"z" ']
    lines = [*titles, "id,tag", *(f"{at},{chance.choice(tags)}" for at in range(5))]
    ends = chance.choice([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n"]])
    path = file("".join(line + chance.choice(ends) for line in lines))
    assert list(read(path).projects) == list("01234")
    assert read(path).projects == read(path, lines=True).projects


def test_a_wide_matrix(file):
    names = [f"t{at}" for at in range(1500)]
    rows = [[f"p{row}", *("01"[at == row * 7] for at in range(1500))] for row in range(5)]
    result = read(file("\n".join(map(",".join, [["id", *names], *rows]))))
    assert sorted(result.rows) == [(f"p{row}", f"t{row * 7}") for row in range(5)]
    unnamed = "\n".join(map(",".join, [names, *(row[1:] for row in rows)]))
    assert read(file(unnamed)).projects == {row + 1: {f"t{row * 7}"} for row in range(5)}
    with pytest.raises(InputError, match="line 7: 2 cells in a table of 1500"):
        read(file(unnamed + "\n1,0"))
    with pytest.raises(InputError, match="line 7: 'x' in column 't1499'"):
        read(file(unnamed + "\n" + "0," * 1499 + "x"))


def test_a_huge_last_line_is_refused_and_not_dropped(file):
    with pytest.raises(LimitError, match=r"line 20002: .* 4,000,000 characters"):
        read(file(MANY + "1," + "x" * 40_000_000 + "\n"))


def test_the_line_limit_applies_while_unpacking(file):
    # Were it all unpacked, the damaged end would be the complaint.
    with pytest.raises(LimitError, match="4,000,000 characters"):
        read(file(gzip.compress(bytes(40_000_000), 1)[:-9]))


def test_json_has_a_limit_on_its_keys(file):
    with pytest.raises(LimitError, match=r"line 1001: .* limit of 1,000"):
        read(file("".join(f'{{"k{n}": 1}}\n' for n in range(5_000))))


def test_a_stray_cell_far_out_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [["id", "tag"], [1, "a"]]:
        book.active.append(row)
    book.active["XFD5000"].number_format = "0.0"  # a style alone costs nothing
    book.save(path := tmp_path / "book.xlsx")
    assert read(path).rows == [("1", "a")]
    book.active["XFD5000"] = "x"
    book.save(path)
    with pytest.raises(LimitError, match="reaches to XFD5000"):
        read(path)
