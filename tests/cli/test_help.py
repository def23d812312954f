"""What a newcomer reads and types first."""

import os
import re
import shlex
import subprocess
import sys

import click
import pytest
from conftest import ROOT
from test_docs import commands

import miner
from miner.cli import cli as miner_command

COMMANDS = {path: c for path, c in commands(miner_command) if not isinstance(c, click.Group)}
EXAMPLE = ROOT / "examples" / "tags.csv"


@pytest.mark.parametrize("path", COMMANDS)
def test_help_has_whole_sentences_and_ends_with_an_example(cli, path):
    command = COMMANDS[path]
    for option in command.params:
        if isinstance(option, click.Option) and not option.hidden:
            assert re.fullmatch(r"[A-Z][^…]* [^…]*[^;]\.", option.help or ""), option.opts
    example = " ".join(cli(*path.split()[1:], "--help").out.rpartition("Example: ")[2].split())
    assert example.startswith(path)
    arguments = shlex.split(example.split(" | ")[0].split(" > ")[0])[len(path.split()) :]
    command.make_context(path, arguments)  # raises if an option is wrong


def test_the_options_of_mine_come_in_groups(cli):
    _, *groups = re.split(r"\n(?=[A-Z][a-z ]+:\n)", cli("mine", "--help").out)
    assert len(groups) >= 6
    assert max(len(re.findall(r"^  -", group, re.M)) for group in groups) <= 16


@pytest.mark.parametrize(
    "arguments",
    [
        ("mine", EXAMPLE, "--min-support", "1%", "--min-support=9%"),
        ("rules", "--top", "1", "--top", "2"),
        ("oner", "fit", "--target", "a", "--target", "b"),
    ],
)
def test_an_option_given_twice_is_refused(cli, arguments):
    outcome = cli(*arguments)
    assert (outcome.code, "takes one value" in outcome.err) == (2, True)


def test_a_store_may_be_a_plain_path(cli):
    assert cli("mine", EXAMPLE, "--db", "my results.db").code == 0
    assert miner.read_rules("sqlite:///my results.db") == miner.read_rules("my results.db") != []


def test_no_publish_takes_the_sorts_and_bounds_of_rules(cli):
    chosen = (
        "--sort",
        "lift",
        "--ascending",
        "--min-lift",
        "2",
        "--non-redundant",
        "--format",
        "csv",
    )
    assert "--no-publish" in cli("mine", EXAMPLE, *chosen).err
    cli("mine", EXAMPLE)
    assert cli("mine", EXAMPLE, "--no-publish", *chosen).out == cli("rules", *chosen).out


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("miner ru", ["rules", "run", "runs"]), ("miner mine --min-su", ["--min-support"])],
)
def test_the_shell_completes(typed, offered):
    words = {
        "COMP_WORDS": typed,
        "COMP_CWORD": str(typed.count(" ")),
        "_MINER_COMPLETE": "bash_complete",
    }
    printed = subprocess.check_output(
        [sys.executable, "-m", "miner"], env=os.environ | words, text=True
    )
    assert [line.removeprefix("plain,") for line in printed.split()] == offered
