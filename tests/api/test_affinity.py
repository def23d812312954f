"""The affinity how-to, run as it is written."""

import re
import shutil

from conftest import ROOT

import miner

NAMES = "bread,milk,cheese,apple,banana"


def test_the_how_to_prints_what_it_shows(data, cli):
    shutil.copy(data / "affinity_dataset.txt", ".")
    page = (ROOT / "docs" / "affinity.md").read_text()
    steps = re.findall(r"```console\n\$ miner (.*)\n([^`]*)```", page)
    assert len(steps) == 4
    for command, shown in steps:
        outcome = cli(*command.split())
        assert outcome.code == 0
        assert outcome.out == shown or not shown


def test_the_books_rankings(data, site):
    lines = (data / "affinity_dataset.txt").read_text().splitlines()
    sales = [
        [name for name, cell in zip(NAMES.split(","), line.split(), strict=True) if cell == "1"]
        for line in lines
    ]
    site.mine(sales, max_size=2, min_count=1)
    by_support = miner.read_rules(site.db, sort="support", top=5)
    assert [(str(rule), rule.num_projs) for rule in by_support] == [
        ("cheese -> banana", 27),
        ("banana -> cheese", 27),
        ("apple -> cheese", 25),
        ("cheese -> apple", 25),
        ("apple -> banana", 21),
    ]
    by_confidence = miner.read_rules(site.db, sort="confidence", top=5)
    assert [(str(rule), round(rule.confidence, 4)) for rule in by_confidence] == [
        ("apple -> cheese", 0.6944),
        ("cheese -> banana", 0.6585),
        ("bread -> banana", 0.6296),
        ("cheese -> apple", 0.6098),
        ("apple -> banana", 0.5833),
    ]
