"""pyfim on a long CSV."""

import csv
import sys
from pathlib import Path

from common import baskets_of, connect, mine_with_pyfim

url, file, support = sys.argv[1:]
with Path(file).open(encoding="utf-8", newline="") as lines:
    next(lines)
    mine_with_pyfim(connect(url), baskets_of(csv.reader(lines)), support)
