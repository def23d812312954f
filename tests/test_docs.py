"""The manual against the product."""

import re
import shlex
import shutil
from pathlib import Path

import click
import pytest
from conftest import ROOT

import miner
from miner.cli import cli as miner_command
from miner.store.schema import Tables, shared

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)


def commands(group, path="miner"):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        yield f"{path} {name}", command
        if isinstance(command, click.Group):
            yield from commands(command, f"{path} {name}")


def test_every_command_option_and_table_is_documented():
    names = {*Tables().metadata.tables, *shared.tables}
    for path, command in commands(miner_command):
        options = [each for each in command.params if isinstance(each, click.Option)]
        names |= {path, *(f"({'|'.join(each.opts)})" for each in options if not each.hidden)}
    assert [name for name in names if not re.search(rf"{name}(?![\w-])", MANUAL)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", linked.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles], anchor


def test_the_python_examples_run(capsys):
    shutil.copytree(ROOT / "examples", "examples")
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.S)), {})
    assert " -> " in capsys.readouterr().out


def follow(cli, page):
    """Do as a page says: save its files, run its commands, and look for the output it shows."""
    printed = ""
    for kind, block in re.findall(
        r"```(\w+)\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S
    ):
        if kind == "toml":
            Path("miner.toml").write_text(block)
        elif kind == "text":
            assert block in printed
        elif kind in ("sh", "crontab"):
            for line in re.findall(r"(?:^|/)miner ([^&\n]*)", block, re.M):
                outcome = cli(*shlex.split(line, comments=True))
                assert outcome.code == 0, (line, outcome.err)
                printed += outcome.out
    return printed


def test_the_tutorial_leads_to_a_nightly_report(cli):
    shutil.copytree(ROOT / "examples", "examples")
    follow(cli, "tutorial.md")
    assert [run.status for run in miner.read_runs("app.db", job="projects")] == ["succeeded"] * 3
    assert "project_tags" in Path("report.html").read_text("utf-8")


def test_the_job_file_and_its_commands_run(cli):
    shutil.copytree(ROOT / "examples", "examples")
    assert " -> " in follow(cli, "jobs.md")


def test_the_exports_are_written(cli):
    cli("mine", ROOT / "examples" / "tags.csv")
    follow(cli, "exports.md")
    assert all(
        map(Path.exists, map(Path, ("highlights.xlsx", "itemsets.parquet", "suggestions.csv")))
    )


def test_the_readme_shows_real_highlights(cli, data):
    command, shown = re.search(r"```console\n\$ miner (.*?)\n(.*?)```", MANUAL, re.S).groups()
    shutil.copy(data / "groceries.csv", ".")
    assert shown in cli(*command.split()).out
