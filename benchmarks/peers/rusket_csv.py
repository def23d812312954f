"""rusket on a long CSV, read with Polars."""

import sys

import polars as pl
import rusket
from common import connect, least_count, rules_from_counts, store_rules

url, file, support = sys.argv[1:]
rows = pl.read_csv(file, schema={"project_id": pl.Int64, "tag_name": pl.String})
n = rows["project_id"].n_unique()
least = least_count(support, n)
# The frame leaves out projects with no frequent tag, so its supports are of fewer than n.
frame = rusket.from_transactions(rows, min_item_count=least)
found = rusket.eclat(frame, min_support=(least - 0.5) / len(frame), max_len=3)
counts = {frozenset(tags): round(share * len(frame)) for share, tags in found.iter_rows()}
store_rules(connect(url), rules_from_counts(counts), n)
