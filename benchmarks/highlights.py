"""How many of the first 20 rules hold in the half of the data that was not mined.

python benchmarks/highlights.py FOLDER_OF_REAL_DATA

A rule holds if each tag on its left passes the highlights' test there, at 0.05. The tests are
SciPy's, on counts from plain sets. The last column is the diff of the two halves.
"""

import csv
import gzip
import random
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from scipy.stats import hypergeom
from timing import header, row

import miner

SPLITS, FIRST = 10, 20


def data_sets(folder):
    with (folder / "groceries.csv").open(encoding="utf-8", newline="") as file:
        yield "Groceries", "0.1%", [[tag for tag in line if tag] for line in csv.reader(file)]
    with gzip.open(folder / "freecode.csv.gz", "rt", encoding="utf-8", newline="") as file:
        projects = defaultdict(list)
        for project, tag in list(csv.reader(file))[1:]:
            projects[project].append(tag)
        yield "Freecode", "0.5%", list(projects.values())
    with (folder / "datascience_se_questions.csv").open(encoding="utf-8", newline="") as file:
        yield "Stack Exchange", "0.1%", [q["Tags"][1:-1].split("><") for q in csv.DictReader(file)]


def count_holding(rules, baskets):
    having = defaultdict(set)
    for project, basket in enumerate(baskets):
        for tag in basket:
            having[tag.strip().casefold()].add(project)

    def count(*tags):
        sets = [having[tag.casefold()] for tag in tags]
        return len(set.intersection(*sets)) if sets else len(baskets)

    def adds(rule, tag):
        left, right = rule.antecedent, rule.consequent
        others = set(left) - {tag}
        table = count(*others), count(*others, *right), count(*left)
        return hypergeom.sf(count(*left, *right) - 1, *table) <= 0.05

    return sum(all(adds(rule, tag) for tag in rule.antecedent) for rule in rules)


def measure(baskets, support, seed):
    shuffled = random.Random(seed).sample(baskets, len(baskets))
    mined, other = shuffled[::2], shuffled[1::2]
    with tempfile.TemporaryDirectory() as folder:
        db = f"sqlite:///{folder}/miner.db"
        result = miner.mine(mined, db=db, layout="baskets", min_support=support)
        best, highlights = result.rules(top=FIRST), result.rules(highlights=True, top=FIRST)
        miner.mine(other, db=db, layout="baskets", min_support=support)
        found = miner.diff(db=db, top=1)
    changes = sum(found.counts.values())
    notable = changes - sum(found.borderline.values())
    holding = count_holding(best, other), count_holding(highlights, other)
    return *holding, len(highlights), changes, notable


def main():
    header("data", "support", "by AV", "highlights", "changes", "notable")
    for name, support, baskets in data_sets(Path(sys.argv[1])):
        splits = [measure(baskets, support, seed) for seed in range(SPLITS)]
        best, held, listed, changes, notable = map(statistics.mean, zip(*splits, strict=True))
        holding = f"{best:.1f} of {FIRST}", f"{held:.1f} of {listed:g}"
        row(name, support, *holding, f"{changes:,.0f}", f"{notable:.1f}")


if __name__ == "__main__":
    main()
