"""Encodings, delimiters, quoting and packed cells of text files."""

import json
from pathlib import Path

import pytest

import miner
from miner.errors import InputError
from sources.test_files import read

ASCII_ROWS = "".join(f"x{index},tea\n" for index in range(20_000))


def write_file(text, encoding="utf-8", name="input.txt"):
    path = Path(name)
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize("prefix", ["", ASCII_ROWS], ids=["early", "late"])
@pytest.mark.parametrize(
    ("encoding", "tags"),
    [
        ("gbk", ["大米", "鸡蛋", "牛奶", "苹果"]),
        ("cp1251", ["чай", "сахар", "молоко", "печенье"]),
        ("cp1250", ["masło", "mąka", "jabłko", "śmietana"]),
        ("cp1252", ["pâté", "crème brûlée", "café", "thé"]),
        ("cp932", ["りんご", "牛乳", "たまご", "お茶"]),
        ("utf-16", ["大米", "😀", "Ø", "Ü"]),
        ("utf-32", ["大米", "😀", "Ø", "Ü"]),
    ],
)
def test_encoding_is_detected(encoding, tags, prefix):
    rows = "".join(f"1,{tag}\n" for tag in tags)
    path = write_file(f"order,item\n{prefix}{rows}", encoding)
    assert read(path).projects["1"] == set(tags)


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_encoding_is_detected_at_the_end_of_a_long_line(encoding):
    baskets = [["tea" * 50]] * 1500 + [["大米", "鸡蛋", "牛奶", "苹果"]] * 3
    path = write_file(json.dumps(baskets, ensure_ascii=False), encoding)
    assert read(path).baskets[-1] == set(baskets[-1])


@pytest.mark.parametrize("delimiter", ["::", "||", "~|~"])
def test_multi_character_delimiter_is_detected(delimiter):
    rows = [
        ["1", "Rain: Part 2", "war;epic"],
        ["2", "Fox, The", "war"],
        ["3", '"Up" and away', "epic;noir"],
    ]
    path = write_file("".join(delimiter.join(row) + "\n" for row in rows))
    result = read(path, project_column=1, tag_column=3, tag_separator=";")
    assert result.projects == {"1": {"war", "epic"}, "2": {"war"}, "3": {"epic", "noir"}}
    assert f"{delimiter!r}-separated" in result.reading.description


@pytest.mark.parametrize("delimiter", [",", " "])
def test_double_colon_in_tags_is_no_delimiter(delimiter):
    path = write_file(f"1{delimiter}use::editing\n1{delimiter}role::app\n2{delimiter}role::app\n")
    assert read(path).projects == {"1": {"use::editing", "role::app"}, "2": {"role::app"}}


@pytest.mark.parametrize("delimiter", [" - ", "^"])
def test_delimiter_option_overrides_detection(delimiter):
    rows = [["order", "item"], ["1", "a,b"], ["1", f'"c{delimiter}d"'], ["2", "e,f"]]
    path = write_file("".join(delimiter.join(row) + "\n" for row in rows))
    expected = {"1": {"a,b", f"c{delimiter}d"}, "2": {"e,f"}}
    assert read(path, delimiter=delimiter).projects == expected


def test_delimiter_option_rejects_a_quote():
    with pytest.raises(InputError, match="--delimiter cannot contain"):
        read(write_file("a,b\n"), delimiter='"')


@pytest.mark.parametrize("row_count", [0, 1500])
@pytest.mark.parametrize("line_end", ["\n", "\t\r\n"])
@pytest.mark.parametrize("title", ['"Wet" walls', '"Wet walls'])
def test_unquoted_tsv_keeps_every_row(title, line_end, row_count):
    rows = [f"F{index}\tFiller\tash" for index in range(row_count)]
    rows += [f"A1\t{title}\telm; oak", "A2\tBark\toak", 'A3\tPots of 3"\tyew']
    path = write_file("id\ttitle\ttags\n" + "".join(row + line_end for row in rows))
    projects = read(path, tag_separator=";").projects
    assert [projects[key] for key in ("A1", "A2", "A3")] == [{"elm", "oak"}, {"oak"}, {"yew"}]


def test_quoted_tsv_keeps_tabs_and_line_breaks_in_cells():
    path = write_file('order\titem\n1\t"a\tb"\n1\t"c\nd"\n2\t"5"" disk"\n')
    assert read(path).projects == {"1": {"a\tb", "c\nd"}, "2": {'5" disk'}}


@pytest.mark.parametrize("options", [{}, {"tag_separator": "|"}])
def test_pipe_enclosed_cells_are_split_without_blank_tags(options):
    path = write_file("Id,Tags\n1,|elm|red oak|\n2,|elm|\n")
    assert sorted(read(path, **options).rows) == [("1", "elm"), ("1", "red oak"), ("2", "elm")]


POSTS_XML = """\ufeff<?xml version="1.0" encoding="utf-8"?>
<!-- License: CC BY-SA -->
<posts>
  <row Id="1" PostTypeId="1" Score="7" Body="a&#xA;b" Tags="&lt;c++&gt;&lt;café&gt;" />
  <row Id="2" PostTypeId="2" Score="9" OwnerUserId="4" />
  <row Id="3" PostTypeId="1" Score="0" OwnerUserId="4" Tags="|c++|.net|" />
</posts>
"""


def test_posts_xml_gives_a_project_for_each_question():
    path = write_file(POSTS_XML, name="Posts.xml")
    assert read(path).projects == {"1": {"c++", "café"}, "3": {"c++", ".net"}}
    assert read(path, where="Score > 0").projects == {"1": {"c++", "café"}}
    assert miner.mine(path, min_count=1).summary.skipped == {}


def test_truncated_posts_xml_names_the_line():
    with pytest.raises(InputError, match=r"line 6: not valid XML"):
        read(write_file(POSTS_XML[: POSTS_XML.index("|c++")]))
