"""Read a kept run's rules with one spelling for each tag.

Version 0.2.0 counted a tag with a no-break space apart from the same tag with a space, so one
run can hold two rules that are now the same, or a rule between two spellings of one tag.
"""

from collections.abc import Iterator

import orjson

from miner.backends.sql import Row
from miner.model.tags import NO_BREAK_SPACE, identity
from miner.store.history import KeptRun, kept_rules
from miner.store.job import Store


def read_distinct_rules(store: Store, run: KeptRun) -> Iterator[Row]:
    """Yield the rows of `kept_rules`, without those in a tag's second spelling.

    The spelling with ordinary spaces comes first.
    """
    plain_sides: set[str] = set()
    deferred_rows = []
    for row in kept_rules(store, run.run_id):
        sides = row[0] + row[1]
        if not sides.isascii() and NO_BREAK_SPACE.search(sides):
            deferred_rows.append(row)
        else:
            plain_sides.update(row[:2])
            yield row
    if not deferred_rows:
        return

    all_sides = plain_sides.union(side for row in deferred_rows for side in row[:2])
    spellings = {tag for side in all_sides for tag in orjson.loads(side)}
    case_sensitive = run.record.spec.case_sensitive
    first_spellings: dict[str, str] = {}
    for tag in sorted(spellings, key=lambda tag: (len(NO_BREAK_SPACE.findall(tag)), tag)):
        first_spellings.setdefault(identity(tag, case_sensitive), tag)
    kept_spellings = set(first_spellings.values())
    for row in deferred_rows:
        if kept_spellings.issuperset(orjson.loads(row[0]) + orjson.loads(row[1])):
            yield row
