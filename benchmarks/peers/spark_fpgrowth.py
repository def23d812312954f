"""MLlib's FPGrowth, from a long CSV to a SQLite table of itemsets of any size.

python spark_fpgrowth.py FILE SUPPORT MASTER OUT.db
"""

import json
import os
import sqlite3
import sys
from contextlib import closing

from pyspark.ml.fpm import FPGrowth
from pyspark.sql import SparkSession, functions


def main(file: str, support: str, master: str, out: str) -> None:
    share = float(support[:-1]) / 100 if support.endswith("%") else float(support)
    if master.partition("[")[0] != "local":
        # As miner does: a driver that only plans gains nothing from the optimising compiler.
        os.environ.setdefault("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1")
    spark = (
        SparkSession.builder.master(master)
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.log.level", "WARN")
        .config("spark.sql.catalogImplementation", "in-memory")
        .config("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
        .getOrCreate()
    )
    partitions = spark.sparkContext.defaultParallelism
    spark.conf.set("spark.sql.shuffle.partitions", partitions)
    rows = spark.read.csv(file, "project STRING, tag STRING", header=True, escape='"')
    # Shuffling rows is cheaper than shuffling partial baskets, and hashing cheaper than sorting.
    spark.conf.set("spark.sql.objectHashAggregate.sortBased.fallbackThreshold", 200_000)
    items = functions.array_distinct(functions.collect_list("tag")).alias("items")
    grouped = rows.repartition(2 * partitions, "project").groupBy("project").agg(items)
    # FPGrowth drops its own cache before the itemsets are computed.
    baskets = grouped.select("items").cache()
    model = FPGrowth(minSupport=share, numPartitions=partitions).fit(baskets)
    itemsets = model.freqItemsets.collect()
    spark.stop()

    with closing(sqlite3.connect(out)) as db, db:
        db.execute("DROP TABLE IF EXISTS itemsets")
        db.execute("CREATE TABLE itemsets (tags TEXT, num_projs INTEGER)")
        db.executemany(
            "INSERT INTO itemsets VALUES (?, ?)",
            ((json.dumps(sorted(tags), ensure_ascii=False), count) for tags, count in itemsets),
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
