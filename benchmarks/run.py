"""Time miner as users run it, and print Markdown tables. See docs/performance.md.

python benchmarks/run.py peers            beside other miners
python benchmarks/run.py sweep            many shapes of table, beside plain SQL
python benchmarks/run.py features         every feature, on every engine
python benchmarks/run.py scale            from 3.5 to 35 million rows
python benchmarks/run.py forum            the forum, from 3 to 30 million rows
python benchmarks/run.py reading          reading a million stored rules
"""

import argparse
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

import against_peers
import features
import scale
import sweep
from inputs import Inputs

SUITES = {
    "peers": against_peers.run,
    "sweep": sweep.run_sweep,
    "features": features.run,
    "scale": scale.run,
    "forum": scale.run_forum,
    "reading": scale.run_reading,
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("only", nargs="*", help="only the rows whose name has one of these")
    parser.add_argument("--repeat", type=int, default=3, help="runs of each command")
    parser.add_argument("--folder", type=Path, help="keep the generated files here")
    arguments = parser.parse_args()
    for name in ("MINER_DB", "MINER_SOURCE"):
        os.environ.pop(name, None)

    def wanted(name):
        return not arguments.only or any(word in name for word in arguments.only)

    with ExitStack() as stack:
        folder = arguments.folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        SUITES[arguments.suite](Inputs(folder.resolve(), stack), wanted, arguments.repeat)


if __name__ == "__main__":
    main()
