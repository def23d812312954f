"""Tags, itemsets and a job's spec: what every other package speaks of."""
