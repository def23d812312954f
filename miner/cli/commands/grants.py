import click

import miner
from miner.cli import environment, options
from miner.cli.output import print_lines


@click.command("grants", epilog="Example: miner grants miner@app-host | mysql")
@click.argument("account")
@options.results
@click.option("--oner", is_flag=True, help="Add the grants that `miner oner` needs.")
def command(account: str, db: str, job: str | None, oner: bool) -> None:
    """Print the least grants with which ACCOUNT can run the jobs and read their results.

    Nothing is changed. Without --job, the jobs are those of the store and of miner.toml.
    """
    lines = miner.grants(account, db, job=job, config=environment.jobs_in_file(db), oner=oner)
    print_lines(line if line.startswith("--") else f"{line};" for line in lines)
