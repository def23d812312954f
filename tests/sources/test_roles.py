"""Giving roles to columns: what is inferred, what is asked, and that the advice works."""

import json
import re
import shlex
import zipfile
from pathlib import Path

import oracle
import pandas as pd
import pytest
from servers.base import sql

import miner
from miner.errors import InputError, UnclearError
from miner.model.record import Record
from miner.model.spec import Spec
from sources.test_files import read


def saved(content, name="in.csv"):
    (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content, encoding="utf-8")
    return name


def sets(text):
    return [set(basket) for basket in text.split()]


MATRIX = {"layout": "matrix"}
VISITS = "Guest,day,item\n7,01-02-2021,a\n7,01-02-2021,b\n7,03-04-2021,c\n8,01-02-2021,a\n"
BANDS = "No,Band,Tag 1,Tag 2\n1,X,a,b\n2,Y,c,\n3,X,,d\n"


@pytest.mark.parametrize(
    ("content", "options", "baskets"),
    [
        ("Size,Item 1,Item 2,Item 3\n2,a,b,\n2,c,d,\n3,a,b,c\n", {}, "ab cd abc"),
        ("Item(s),Item 1,Item 2\n2,a,b\n1,c,\n2,b,c\n", {"layout": "baskets"}, "ab c bc"),
        ("itemList,,\na,b,\nc,,\nb,c,d\n", {}, "ab c bcd"),
        ("Products\na,b\nc\nd\n", {}, "ab c d"),
        ('"a,b"\n"c"\n"b,c"\n', {"tag_separator": ","}, "ab c bc"),
        ('"a, b",c\nd\n', {"tag_separator": ",", "layout": "baskets"}, [{"a, b", "c"}, {"d"}]),
        ("@ann @bo\n@relation #x\n#x\n", {}, [{"@ann", "@bo"}, {"@relation", "#x"}, {"#x"}]),
        ("id,goods\n1,\"['a', 'b']\"\n2,['c']\n3,[]\n", {}, "ab c"),
        ("id,goods\n1,\"['a' 'b']\"\n2,\"[None, 'c', nan]\"\n", {}, "ab c"),
        ("movieId,title,genres\n1,X,a|b\n2,X,c\n", {"tag_separator": "|"}, "ab c"),
        ("items,n\na;b,9\nc,2\nd,2\n", {"tag_separator": ";", "ignore": "n"}, "ab c d"),
        (VISITS, {"project_column": ["guest", "day"]}, "ab c a"),
        (BANDS, {"project_column": "Band", "tag_column": "tag *"}, "abd c"),
        (BANDS, {"tag_column": ["Tag 1", "4"]}, "ab c d"),
        ("id,x,y\n1,a|b,c\n2,,d\n", {"tag_column": "x,y", "tag_separator": "|"}, "abc d"),
        ('a,b,c\n2,0.5,0\n-1,0.0,"1,5"\n?,,1e3\n', MATRIX, "ab c c"),
        ("InvoiceNo,a,b\n501,2.0,0.0\n502,1.0,3.0\n", MATRIX, "a ab"),
        ("id,age,a,b\n1,34,1,0\n2,51,1,1\n", {**MATRIX, "ignore": "age"}, "a ab"),
        ("id,age,a,b\n1,34,1,0\n2,51,1,1\n", {**MATRIX, "tag_column": "a,b"}, "a ab"),
        ("a,b,c\nt,t,?\n?,?,t\n", MATRIX, "ab c"),
        ("id,a,b\n1,Oui,non\n2,oui,x\n", {**MATRIX, "present": ["oui", "x"]}, "a ab"),
        ("a,b\n0,1\n1,0\n", {**MATRIX, "present": "0"}, "a b"),
        ('[\n{"id": 1, "food": ["a", "b"]},\n{"id": 2, "food": ["c"]}]', {}, "ab c"),
        ('[["a", "b"], ["c"]]', {}, "ab c"),
    ],
)
def test_shapes(content, options, baskets):
    expected = sets(baskets) if isinstance(baskets, str) else baskets
    assert read(saved(content), **options).baskets == expected


def test_a_python_list_keeps_its_text():
    tags = ["it's", 'say "x"', "both '\"", "a, b]", "back\\n", "two\nlines", "é\xa0x", "1.10"]
    pd.DataFrame({"id": [1], "tags": [tags]}).to_csv("in.csv", index=False)
    assert read("in.csv").baskets == [set(tags)]


def test_a_key_of_several_columns_is_a_json_array():
    frame = pd.DataFrame({"a": ['x"\\', " y ", None], "b": ["1\t2", "é", "z"], "tag": "t"})
    *ids, missing = (row[0] for row in read(frame, project_column=["a", "b"]).rows)
    assert (list(map(json.loads, ids)), missing) == ([['x"\\', "1\t2"], ["y", "é"]], None)


@pytest.mark.parametrize(
    ("content", "options", "doubt", "added", "baskets"),
    [
        ("items,n\na;b,500\nc,2\nd,2\n", ["--tag-separator", ";"], "'n'.*weight", None, "ab c d"),
        ("items,n\na;b,500\nc,2\nd,2\n", [], "no column", None, "ab c d"),
        (",itemList\n1,a,b\n2,a,b,c\n3,d,c\n", [], "", None, "ab abc dc"),
        (",0,1\n0,a,b\n1,c,\n", [], "", None, "ab c"),
        ("1,a,b\n2,c\n3,a,c,d\n", [], "not plainly baskets", None, "ab c acd"),
        ("a,b,c\n2,1,0\n1,3,1\n0,0,4\n", [], "", None, "ab abc c"),
        ("id,age,a,b\n1,34,1,0\n2,51,1,1\n3,20,0,1\n", [], "", None, "a ab b"),
        ("a,b,c\nt,t,?\n?,?,t\nt,?,t\n", [], "", None, "ab c ac"),
        ("id,a,b\n1,ja,nee\n2,ja,ja\n3,nee,ja\n", [], "", None, "a ab b"),
        ("2020-01-01,1,a\n2020-01-01,1,b\n2020-01-01,2,c\n", [], "", None, "ab c"),
        ("userId,movieId,tag\n1,5,a\n1,6,b\n2,6,c\n", [], "userId or movieId", None, "ab c"),
        ("userId,movieId,tag\n1,5,a\n1,6,b\n2,6,c\n", [], "", "--project-column movieId", "a bc"),
        ("who,what\nann,a\nann,b\nbo,c\n", [], "", "--project-column who", "ab c"),
        ("V1,V2,V3\na,b,\nb,c,a\n", [], "", None, "ab abc"),
        ("a,b\nc,d\n", [], "", "--layout baskets", "ab cd"),
        ("x,,\na,b,\nb,c,a\n", [], "'x' may be a title", None, "x ab abc"),
        ("Nr,a,b\n" + "".join(f"{n},2,{n % 2}\n" for n in range(5, 10)), ["--layout", "matrix"],
         "ids or quantities", None, "ab a ab a ab"),
    ],
)  # fmt: skip
def test_advice_works_when_followed(cli, content, options, doubt, added, baskets):
    """The first command, or the one with `added`, gives the baskets. Every other runs too."""
    name = saved(content, "my file.csv")
    refusal = cli("mine", name, *options)
    commands = [line.strip() for line in refusal.err.splitlines() if line.startswith("  miner ")]
    assert refusal.code == 2
    assert re.search(doubt, refusal.err)
    assert content.split("\n")[1].replace(",", " | ").rstrip(" |") in refusal.err

    meant = next(command for command in commands if (added or "") in command)
    for command in commands:
        assert cli(*shlex.split(command)[1:], "--no-publish").code == 0, command
    assert cli(*shlex.split(meant)[1:], "--min-count=1", "--db=sqlite:///a.db").code == 0
    counts = sql("sqlite:///a.db", "SELECT tag1, tag2, num_projs FROM tag_pairs")
    pairs = {tags: n for tags, n in oracle.frequent(sets(baskets), 1, 2).items() if len(tags) == 2}
    assert {frozenset(tags): n for *tags, n in counts} == pairs
    assert sql("sqlite:///a.db", "SELECT MAX(num_projects) FROM miner_runs") == [
        (len(sets(baskets)),)
    ]


def test_advice_for_a_frame_is_a_call():
    data = pd.DataFrame(
        {"eyes": ["big", "small", "big"], "skin": ["dark", "dark", "pale"], "x": "y"}
    )
    with pytest.raises(UnclearError) as raised:
        miner.mine(data)
    call = next(line for line in str(raised.value).splitlines() if "miner.mine" in line)
    assert call.strip() == "miner.mine(data, layout='table')"


@pytest.mark.parametrize(
    "content",
    [
        "class,shape,smell\np,x,p\ne,x,n\nn,p,x\n",
        "class,shape,smell\np,x,\ne,n,p\nn,p,\n",
        "p,x,p\ne,x,n\nn,p,x\n",
        "class shape smell\np x e\ne x n\nn p x\n",
    ],
)
def test_a_rectangle_of_attributes_is_not_baskets(content):
    with pytest.raises(UnclearError, match="--layout table"):
        read(saved(content))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("% Weka\n@RELATION shop\n\n@attribute a {t}\n@data\nt\n", {}, "ARFF"),
        ("@CONVERTED_FROM_TEXT\n@ITEM=1=a b\n1 2\n", {"layout": "baskets"}, "SPMF"),
        ("1 2 -1 3 -1 -2\n1 -1 -2\n", {}, "SPMF file of sequences"),
        ("3 5 1:30:1 3 26\n", {}, "SPMF file with utilities"),
        ('[{"a": 1},\n{"a": }]', {}, "line 2: not a JSON array"),
        (BANDS, {"tag_column": "Genre *"}, "no column 'Genre \\*'"),
        (BANDS, {"ignore": "nope"}, "no column 'nope' for --ignore"),
        (BANDS, {"bins": 3}, "--bins needs --layout table"),
        (BANDS, {"bins": 1, "layout": "table"}, "from 2 up"),
        (BANDS, {"present": "x"}, "--present needs --layout matrix"),
        (BANDS, {"layout": "table", "ignore": "*"}, "no column left"),
        ("```csv\nid,tag\n1,a\n```\n", {}, "Markdown"),
        ("id,a,b\n1,2,0\n2,1,1\nTotal,3,1\n", MATRIX, "row of totals"),
        ("kind,n\na,1\nb,2\nTotal,3\n", {"layout": "table"}, "row of totals"),
        ("Sales,Goods,,\nid,a,b,c\n1,1,1,0\n2,1,0,1\n3,0,1,1\n", {}, "Cannot tell"),
        ("a,b\nja,nee\n", MATRIX, "line 2: 'ja' in column 'a'.*--present"),
    ],
)
def test_refusals(content, options, message):
    with pytest.raises(InputError, match=message):
        read(saved(content), **options)


SURVEY = "id,name,age,class,note\n" + "".join(
    f"{n},N{n},{'NA' if n == 13 else 10 * n},{n % 3},{'x? '[n % 3]}\n" for n in range(1, 14)
)


def test_a_table_names_its_tags_and_cuts_its_numbers():
    result = read(saved(SURVEY), layout="table")
    assert result.projects[1] == {"age=10..30", "class=1"}
    assert result.projects[12] == {"age=100..120", "class=0", "note=x"}
    assert result.projects[13] == {"class=1"}
    assert [note.split()[0] for note in result.reading.notes] == ["id", "name"]
    halves = read("in.csv", layout="table", bins=2, tag_column="age", project_column="name")
    assert halves.projects == {
        f"N{n}": {"age=10..60" if n < 7 else "age=70..120"} for n in range(1, 13)
    }
    assert halves.reading.num_projects == 13
    assert read("in.csv", layout="table", tag_column="id").projects[2] == {"id=2"}
    assert read("in.csv", layout="table", ignore="age,note").projects[3] == {"class=0"}


def test_numbers_in_another_notation_are_not_left_out_as_ids():
    saved("price;kind\n" + "".join(f"{n},5;a\n" for n in range(12)))
    with pytest.raises(InputError, match=r"price holds numbers.*'0,5'.*--query"):
        read("in.csv", layout="table")
    query = "SELECT replace(price, ',', '.') AS price, kind FROM data"
    assert read("in.csv", layout="table", query=query).baskets[0] == {"price=0.5..2.5", "kind=a"}


def test_several_files_are_matched_by_column_name():
    saved("order,item\n1,a\n2,c\n", "sales/jan.csv")
    saved("Title\n\nnote;ITEM;Order\nx;b;1\ny;d;3\nz\n", "sales/2/feb.csv")
    saved("order,item\n", "sales/mar.csv")
    saved("junk", "sales/_SUCCESS")
    paths = [Path("sales/jan.csv"), Path("sales/2/feb.csv")]
    for data in ("sales", "sales/**/*.csv", paths):
        assert read(data).projects == {"1": {"a", "b"}, "2": {"c"}, "3": {"d"}}
    miner.mine(paths, min_count=1, max_size=1, db="sqlite:///miner.db")
    assert miner.explain("a", "b").forward.num_projs == 1  # the record names them all

    saved(f"order,item\n4,{'x' * 300}\n", "sales/nov.csv")
    with pytest.raises(InputError, match=r"nov\.csv, line 2: the tag"):
        read("sales")
    saved("order,thing\n4,e\n", "sales/nov.csv")
    with pytest.raises(InputError, match=r"nov\.csv has no column 'ITEM'"):
        read("sales")
    saved("About these files", "sales/README.txt")
    with pytest.raises(InputError, match=r"several kinds.*'sales/\*\*/\*\.csv'"):
        read("sales")


def test_several_files_of_baskets_and_of_matrices():
    assert read([Path(saved("a,b\nc\n", "1")), Path(saved("d\nb,c,a\n", "2"))]).baskets == sets(
        "ab c d abc"
    )
    assert read(
        [Path(saved("a,b\n1,0\n1,1\n", "1")), Path(saved("c,a\n1,0\n0,1\n", "2"))]
    ).baskets == sets("a ab c a")


def test_a_zip_of_one_table():
    with zipfile.ZipFile("in.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x/orders.csv", "order,item\n1,a\n1,b\n")
        archive.writestr("__MACOSX/x/._orders.csv", "\0")
    assert read("in.zip").baskets == sets("ab")
    with zipfile.ZipFile("in.zip", "a") as archive:
        archive.writestr("more.csv", "a")
    with pytest.raises(InputError, match=r"2 files.*more\.csv"):
        read("in.zip")


def test_one_column_is_recorded_as_it_always_was():
    source = {"kind": "file", "location": "/a.csv", "options": {"project_column": "X"}}
    old = Record.from_json({"source": source})
    assert old.spec.project_columns == ("X",)
    assert Record(old.origin, Spec(project_column=["X"])).as_json()["source"] == source
    roles = {each.role for each in Spec.options()}
    assert not Record(old.origin, Spec(project_column=["x"])).differences(old, *roles)
    assert Record(old.origin, Spec(project_column=["x", "y"])).differences(old, *roles)
