"""Repeat the figures of docs/suggestions.md and docs/related.md.

python benchmarks/suggestions.py accuracy twins times memory
"""

import argparse
import csv
import random
import tempfile
from contextlib import ExitStack
from pathlib import Path

from inputs import DATA, Inputs, real_data
from suggestion_oracle import count_twins
from timing import MINER, header, row, run_often, run_once, shown

import miner

FREECODE, QUESTIONS = DATA / "freecode.csv.gz", DATA / "datascience_se_questions.csv"


def accuracy(inputs):
    with (DATA / "BreadBasket_DMS.csv").open(encoding="utf-8") as file:
        receipts = {}
        for _, _, receipt, item in csv.reader(file):
            receipts.setdefault(receipt, []).append(item)
    sources = {
        "Freecode": (FREECODE, {}),
        "Stack Exchange": (QUESTIONS, {"project_column": "Id", "tag_column": "Tags"}),
        "Groceries": (DATA / "groceries.csv", {}),
        "retail": (DATA / "retail.dat", {}),
        "mushroom": (DATA / "mushroom.dat", {}),
        "bakery": (list(receipts.values()), {}),
    }
    found = [
        miner.evaluate(data, min_support="0.1%", splits=5, **reading).rankings
        for data, reading in sources.values()
    ]
    header("hit at 5", *sources)
    for alike in zip(*found, strict=True):
        row(alike[0].ranking, *(f"{each.hit_rate_at_5:.1%}" for each in alike))


def twins(inputs):
    with QUESTIONS.open(encoding="utf-8") as file:
        questions = [each["Tags"][1:-1].split("><") for each in csv.DictReader(file)]
    header("twins found of 20", *(f"seed {seed}" for seed in range(3)))
    for name, baskets in (("Freecode", real_data.freecode(DATA)), ("Stack Exchange", questions)):
        row(name, *(count_twins(baskets, seed, inputs.new_sqlite("twins")) for seed in range(3)))


def times(inputs):
    def compare(name, *arguments):
        command = [*MINER, "mine", *arguments, "--suggest"]
        plain, suggesting = (run_often([*command, top], 3).seconds for top in (0, 5))
        row(name, shown(plain), shown(suggesting), shown(suggesting - plain))

    header("seconds", "`mine`", "with `--suggest 5`", "added")
    for name, file, support in (
        ("Freecode", FREECODE, "0.1%"),
        ("tenfold", inputs.tenfold(), "1%"),
    ):
        db = inputs.new_sqlite("times")
        compare(f"{name} at {support}, DuckDB", file, "--min-support", support, "--db", db)
    with inputs.server("mysql").database() as db:
        miner.migrate(db)
        miner.load(FREECODE, db)
        compare("Freecode at 0.1%, MySQL", "--min-support", "0.1%", "--db", db)


def memory(inputs):
    """Each of 100,000 projects has five of 10,000 tags from one theme, and two common tags."""
    rng, file = random.Random(0), inputs.folder / "wide.dat"
    with file.open("w") as lines:
        for _ in range(100_000):
            theme = 20 * rng.randrange(500)
            print(*rng.sample(range(theme, theme + 20), 5), *rng.sample(range(50), 2), file=lines)
    header("10,000 frequent tags", "seconds", "MiB")
    for option in ("--suggest", "--related"):
        options = "--min-count", 20, option, 5, "--db", inputs.new_sqlite("wide")
        timing = run_once([*MINER, "mine", file, *options])
        row(f"`mine {option} 5`", shown(timing.seconds), round(timing.mebibytes))


def main():
    parts = {part.__name__: part for part in (accuracy, twins, times, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--folder", type=Path, help="keep the generated files here")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        folder = arguments.folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for name in arguments.parts:
            parts[name](Inputs(folder.resolve(), stack))
            print()


if __name__ == "__main__":
    main()
