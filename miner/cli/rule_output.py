"""Rules and itemsets in each format."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING

import click

from miner.cli import options
from miner.cli.output import print_data, print_lines, print_table
from miner.model.number_format import format_measure
from miner.rules.filters import BOUNDS

if TYPE_CHECKING:
    from miner import FrequentItemset, Rule

_IN_TABLE = {"support": "S", "confidence": "C", "added_value": "AV", "lift": "lift"}
_IN_SEGMENT = {"other_confidence": "C elsewhere", "difference": "difference"}


def choices(*but: str) -> options.Decorator:
    """The options that sort and bound rules, for `rules` and for `mine --no-publish`."""
    flags = (f"--{name.replace('_', '-')}" for name in BOUNDS if name not in but)
    return options.together(
        click.option(
            "--highlights",
            is_flag=True,
            help="Keep the rules in which every tag adds something, one for each consequent.",
        ),
        click.option(
            "--non-redundant", is_flag=True, help="Drop rules that a more general one matches."
        ),
        click.option(
            "--significant", is_flag=True, help="Keep rules that pass Fisher's exact test."
        ),
        click.option(
            "--sort",
            metavar="MEASURE",
            help="Sort by this measure. The default is added_value, or improvement for highlights. "
            "Each measure also has a --min- and a --max- option, such as --min-lift 2.",
        ),
        click.option("--ascending", is_flag=True, help="Put the lowest first."),
        *(click.option(flag, hidden=True) for flag in flags),
    )


def print_rules(
    rules: Iterable[Rule], form: str, measures: Sequence[str] = (), *, in_segment: bool = False
) -> None:
    if form == "book":
        print_lines(
            f"{' , '.join(rule.antecedent)} -> {' , '.join(rule.consequent)} "
            f"[S = {_format_book_measure(rule.support)}, "
            f"C = {_format_book_measure(rule.confidence)}, "
            f"AV = {_format_book_measure(rule.added_value)}]"
            for rule in rules
        )
    elif form == "table":
        shown = {name: name for name in (*_IN_TABLE, *measures)} | _IN_TABLE
        shown |= _IN_SEGMENT if in_segment else {}
        rows = ([r.num_projs, *(_cell(r, name) for name in shown), str(r)] for r in rules)
        print_table(["projects", *shown.values(), "rule"], rows)
    else:
        from miner.rules.rule import rule_columns
        from miner.rules.segment import segment_rule_columns

        columns = segment_rule_columns if in_segment else rule_columns
        print_data(form, columns(measures), (rule.as_dict(measures) for rule in rules))


def _format_book_measure(value: float) -> str:
    """Use the book's two decimals, unless they would round a nonzero `value` to 0.00."""
    return format_measure(value, decimals=2, threshold=0.005)


def _cell(rule: Rule, measure: str) -> float | str | None:
    if measure == "p_value":  # four decimals would show most as zero
        return f"{rule.p_value():.1e}"
    is_own = measure == "improvement" or measure in _IN_SEGMENT
    return getattr(rule, measure) if is_own else rule.measure(measure)


def print_itemsets(itemsets: Iterable[FrequentItemset], form: str, min_count: int) -> None:
    if form == "book":
        lines = (f"{' , '.join(each.tags)} [{each.num_projs}]" for each in itemsets)
        print_lines(chain([f"Minimum support count: {min_count}"], lines))
    elif form == "table":
        words = {True: "yes", False: "no", None: "?"}
        rows = (
            [x.num_projs, x.support, words[x.is_closed], words[x.is_maximal], ", ".join(x.tags)]
            for x in itemsets
        )
        print_table(["projects", "support", "closed", "maximal", "tags"], rows)
    else:
        from miner.rules.rule import ITEMSET_COLUMNS

        print_data(form, ITEMSET_COLUMNS, (each.as_dict() for each in itemsets))
