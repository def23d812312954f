"""Run whole processes, and report their time and peak memory."""

import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

MINER = [str(Path(sys.executable).with_name("miner"))]
SPARK = "local-cluster[2,1,1024]"
# A child starts with its parent's peak memory, so a small process starts it and reports.
_STARTER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
open(sys.argv[1], "w").write(f"{time.perf_counter() - start} {usage.ru_maxrss}")
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    mebibytes: float
    output: str = ""


def peer(script, *arguments):
    return [sys.executable, Path(__file__).parent / "peers" / script, *arguments]


def run_once(command):
    with tempfile.NamedTemporaryFile("r") as report:
        starter = [sys.executable, "-S", "-c", _STARTER, report.name, *map(str, command)]
        done = subprocess.run(starter, capture_output=True, text=True, check=False)
        if done.returncode:
            raise SystemExit(f"{command} failed:\n{done.stderr[-2000:]}")
        seconds, kibibytes = map(float, report.read().split())
    return Timing(seconds, kibibytes / 1024, done.stdout)


def median(timings):
    seconds = statistics.median(timing.seconds for timing in timings)
    return Timing(seconds, max(timing.mebibytes for timing in timings), timings[-1].output)


def run_often(command, repeat):
    return median([run_once(command) for _ in range(repeat)])


def seconds_of(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def header(*names):
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def shown(seconds):
    return f"{seconds:.{2 if seconds < 1 else 1 if seconds < 100 else 0}f}"
