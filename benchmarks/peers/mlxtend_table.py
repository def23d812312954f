"""mlxtend on a one-hot frame of a table. Rare tags are dropped first, which speeds it up."""

import sys
from collections import Counter

import pandas as pd
from common import baskets_of, connect, least_count, rules_from_counts, store_rules
from mlxtend.frequent_patterns import apriori
from mlxtend.preprocessing import TransactionEncoder

url, table, support = sys.argv[1:]
connection = connect(url)
cursor = connection.cursor()
cursor.execute(f"SELECT project_id, tag_name FROM {table}")
rows = cursor.fetchall()
baskets, uses = baskets_of(rows), Counter(tag for _, tag in rows)
n = len(baskets)
least = least_count(support, n)
baskets = [[tag for tag in basket if uses[tag] >= least] for basket in baskets]
encoder = TransactionEncoder()
frame = pd.DataFrame(encoder.fit_transform(baskets), columns=encoder.columns_)
found = apriori(frame, float(support), use_colnames=True, max_len=3, low_memory=True)
counts = {tags: round(share * n) for share, tags in found.itertuples(index=False)}
store_rules(connection, rules_from_counts(counts), n)
