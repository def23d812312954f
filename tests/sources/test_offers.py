"""The first command that a refusal offers gives the expected result."""

import csv
import random
import re
import shlex
from collections import Counter
from itertools import combinations
from pathlib import Path

import openpyxl
import pytest
from conftest import ROOT
from servers.base import sql

from miner.errors import InputError
from sources.test_files import read

TAGS = ["moss", "lichen", "peat bog", "fern", "spores", "soil", "liverwort", "shade"]
PEOPLE = ["Ames, A.", "Bell, B.", "Cruz, C.", "Diaz, D."]


def generate_baskets(basket_count):
    rng = random.Random(basket_count)
    return [rng.sample(TAGS, rng.randint(1, 4)) for _ in range(basket_count)]


def generate_line_items(baskets):
    """Yield (row number, order number, position in the order, tag)."""
    rows = [
        (order, position, tag)
        for order, basket in enumerate(baskets, 1001)
        for position, tag in enumerate(basket)
    ]
    for number, row in enumerate(rows, 1):
        yield number, *row


def build_order_lines(baskets):
    for number, order, _, tag in generate_line_items(baskets):
        yield {
            "line_id": number,
            "order_id": order,
            "plant_id": tag,
            "quantity": 1 + number % 3,
            "discount": 0,
        }


def build_sales_report(baskets):
    for number, order, _, tag in generate_line_items(baskets):
        yield {
            "Row ID": number,
            "Order Date": f"2024-03-{1 + order // 4 % 28:02}",
            "Customer ID": f"C{order // 2}",
            "Order ID": f"CA-{order}",
            "Category": "AB"[len(tag) % 2],
            "Product Name": tag,
            "Sales": f"{number}.25",
        }


def build_shop_export(baskets):
    """An order's own fields, among them Id and Tags, are on its first line only."""
    for _, order, position, tag in generate_line_items(baskets):
        order_fields = {
            "Financial Status": "paid",
            "Total": f"{order % 50}.50",
            "Billing Address1": f"{order} High St",
            "Billing Address2": f"Flat {order % 3}",
            "Id": 7000000 + order,
            "Tags": ["vip, trade", "vip", "gift, trade"][order % 3],
        }
        yield {
            "Name": f"#{order}",
            "Email": f"buyer{order % 7}@example.com",
            "Created at": f"2024-03-01 10:{order % 60:02}:00 +0100",
            "Lineitem quantity": 1,
            "Lineitem name": tag,
            "Lineitem price": f"{len(tag)}.00",
            "Lineitem sku": f"SKU-{TAGS.index(tag)}",
        } | (dict.fromkeys(order_fields, "") if position else order_fields)


def build_till_export(baskets):
    for _, order, _, tag in generate_line_items(baskets):
        yield {
            "Tag der Buchung": f"2024-03-0{order // 1004}",
            "Bon": order,
            "Ware": tag,
            "Preis": len(tag),
        }


def build_film_list(baskets):
    for number, basket in enumerate(baskets, 1):
        yield {
            "Rank": number,
            "Title": f"Film {number // 2}",
            "Actors": ", ".join(["Ann Ames", "Bo Bell", "Cy Cruz"][number % 2 :]),
            "Genre": ",".join(basket),
            "Year": 1990 + number // 3,
            "Rating": f"7.{number % 10}",
        }


def build_film_ids(baskets):
    for number, basket in enumerate(baskets, 1):
        yield {"movieId": number, "title": f"Film, The ({number})", "genres": "|".join(basket)}


def build_zotero_export(baskets):
    for number, basket in enumerate(baskets, 1):
        yield {
            "Key": f"K{number:07}",
            "Item Type": ["book", "journalArticle"][number % 2],
            "Publication Year": 2000 + number // 3,
            "Author": "; ".join(PEOPLE[number % 3 :]),
            "Title": f"Paper {number}",
            "Abstract Note": f"However, study {number} is new, and short.",
            "Date Added": f"2024-03-01 10:{number // 3:02}:00",
            "Manual Tags": "; ".join(basket),
            "Automatic Tags": "Botany; Ecology" if number % 2 else "Botany",
            "Session": "",
        }


def build_scopus_export(baskets):
    for number, basket in enumerate(baskets, 1):
        yield {
            "Authors": "; ".join(PEOPLE[number % 3 :]),
            "Author(s) ID": "; ".join(["571", "572", "573", "574"][number % 3 :]),
            "Title": f"Paper {number}",
            "Year": 2024 - number // 3,
            "Cited by": number % 4,
            "DOI": f"10.1000/{number}" if number % 5 else "",
            "Author Keywords": "; ".join(basket),
            "Index Keywords": f"Botany; Term {number % 3}",
            "PubMed ID": 30000 + number if number != 2 else "",
            "Document Type": "Article",
            "EID": f"2-s2.0-{number}",
        }


def build_web_of_science_export(baskets):
    for number, basket in enumerate(baskets, 1):
        yield {
            "PT": "J",
            "AU": "; ".join(PEOPLE[number % 3 :]),
            "TI": f"Paper {number}",
            "DE": "; ".join(basket),
            "ID": f"GROWTH; TERM {number % 3}",
            "C1": f"Univ {number % 2}, Oslo, Norway",
            "C3": f"Univ {number % 2}",
            "U1": number % 3,
            "U2": number % 3 + 1,
            "PY": 2024 - number // 3,
            "WC": "Ecology; Plant Sciences",
            "UT": f"WOS:{number:015}",
        }


def write_records(records, delimiter=","):
    with Path("input.csv").open("w", newline="") as stream:
        writer = csv.DictWriter(stream, list(records[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(records)
    return "input.csv"


def get_first_offer(refusal):
    assert refusal.code == 2, refusal.out
    commands = [line for line in refusal.err.splitlines() if line.startswith("  miner ")]
    return shlex.split(commands[0])[1:]


def assert_command_mines(cli, arguments, baskets):
    url = "sqlite:///store.db"
    outcome = cli(*arguments, "--min-count=1", "--max-size=2", f"--db={url}")
    assert outcome.code == 0, outcome.err
    expected = Counter(frozenset(pair) for basket in baskets for pair in combinations(basket, 2))
    pairs = sql(url, "SELECT tag1, tag2, num_projs FROM tag_pairs")
    assert {frozenset(tags): count for *tags, count in pairs} == expected, arguments
    assert sql(url, "SELECT MAX(num_projects) FROM miner_runs") == [(len(baskets),)]


@pytest.mark.parametrize("basket_count", [7, 40])
@pytest.mark.parametrize(
    "build_records",
    [
        build_order_lines,
        build_sales_report,
        build_shop_export,
        build_till_export,
        build_film_list,
        build_film_ids,
        build_zotero_export,
        build_scopus_export,
        build_web_of_science_export,
    ],
)
def test_first_offer_for_export_gives_its_baskets(cli, build_records, basket_count):
    baskets = generate_baskets(basket_count)
    delimiter = "\t" if build_records is build_web_of_science_export else ","
    path = write_records(list(build_records(baskets)), delimiter)
    assert_command_mines(cli, get_first_offer(cli("mine", path)), baskets)


def test_first_offer_for_films_without_header_splits_the_genres(cli):
    Path("films.dat").write_text("1::One::a|b\n2::Two::a|b\n3::Six::c|d\n4::Ten::c|d\n5::End::a\n")
    refusal = cli("mine", "films.dat")
    assert_command_mines(cli, get_first_offer(refusal), ["ab", "ab", "cd", "cd", "a"])


def test_first_offer_for_matrix_with_remarks_ignores_them(cli):
    Path("input.csv").write_text("id,a,b,c,Remarks\n1,1,1,0,seen\n2,0,1,1,seen\n3,1,1,1,seen\n")
    assert_command_mines(cli, get_first_offer(cli("mine", "input.csv")), ["ab", "bc", "abc"])


def test_header_of_matrix_without_rows_is_not_a_basket():
    Path("input.csv").write_text("id,bread,milk\n")
    with pytest.raises(InputError, match="a header but no rows"):
        read("input.csv")


def test_first_offer_for_few_order_lines_skips_the_line_id(cli):
    baskets = [["moss", "fern"], ["moss", "fern", "soil"], ["soil"]]
    path = write_records(list(build_order_lines(baskets)))
    assert_command_mines(cli, get_first_offer(cli("mine", path)), baskets)


@pytest.mark.parametrize(
    ("build_records", "tag_column"),
    [(build_scopus_export, "Author Keywords"), (build_web_of_science_export, "DE")],
)
def test_list_named_like_an_id_is_not_the_project(build_records, tag_column):
    baskets = generate_baskets(7)
    path = write_records(list(build_records(baskets)))
    assert read(path, tag_column=tag_column, tag_separator=";").baskets == list(map(set, baskets))


def test_basket_size_named_like_an_id_is_not_the_project():
    Path("input.csv").write_text("Order,Item 1,Item 2\n2,a,b\n1,c,\n2,b,c\n")
    assert read("input.csv").baskets == [{"a", "b"}, {"c"}, {"b", "c"}]


def test_first_offer_for_survey_with_subheader_joins_the_headers(cli):
    Path("input.csv").write_text(
        "Respondent ID,Pets,,Home\n,Cat,Dog,Response\n71,Cat,,flat\n72,Cat,Dog,farm\n73,,Dog,flat\n"
    )
    baskets = [
        ["Pets: Cat=Cat", "Home=flat"],
        ["Pets: Cat=Cat", "Pets: Dog=Dog", "Home=farm"],
        ["Pets: Dog=Dog", "Home=flat"],
    ]
    assert read("input.csv", layout="table").baskets == list(map(set, baskets))
    assert_command_mines(cli, get_first_offer(cli("mine", "input.csv")), baskets)


@pytest.mark.parametrize("options", [[], ["--project-column=order", "--tag-column=item"]])
def test_first_offer_for_workbook_is_its_hidden_sheet(cli, options):
    book = openpyxl.Workbook()
    book.active.title = "totals"
    for row in [("Plant", "Sold", "Left"), ("moss", 2, 5), ("fern", 7, 9)]:
        book.active.append(row)
    book.create_sheet("notes").append(["Counted in March"])
    lookup = book.create_sheet("names")
    lookup.sheet_state = "hidden"
    for row in [("id", "item"), (1, "moss"), (2, "fern")]:
        lookup.append(row)
    sheet = book.create_sheet("raw lines")
    sheet.sheet_state = "hidden"
    for row in [("order", "item"), (1, "moss"), (1, "fern"), (2, "moss")]:
        sheet.append(row)
    book.save("input.xlsx")
    refusal = cli("mine", "input.xlsx", *options)
    assert "sheet 'totals'" in refusal.err
    assert_command_mines(cli, get_first_offer(refusal), [["moss", "fern"], ["moss"]])


@pytest.mark.parametrize(
    ("file_name", "expected"),
    [
        ("BreadBasket_DMS.csv", "--project-column 3 --tag-column 4"),
        ("online_retail.csv.gz", "--project-column InvoiceNo --tag-column StockCode"),
    ],
)
def test_first_offer_for_real_file_names_its_columns(cli, data, file_name, expected):
    assert get_first_offer(cli("mine", data / file_name))[2:] == expected.split()


def test_layout_examples_in_the_manual_run(cli):
    page = (ROOT / "docs" / "files.md").read_text(encoding="utf-8")
    examples = re.findall(r"```csv\n(.*?)```\n\n    miner (.*?)\n", page, re.S)
    assert len(examples) == page.count("```csv") > 0
    for content, command in examples:
        arguments = shlex.split(command)
        Path(arguments[1]).write_text(content)
        outcome = cli(*arguments, "--no-publish")
        assert outcome.code == 0, (command, outcome.err)
