"""`miner migrate --to` drops nothing without confirmation."""

import io

import pytest

import miner

STORE = "sqlite:///miner.db"


@pytest.mark.parametrize("revision", ["base", "0002"])
def test_downgrade_without_terminal_requires_yes(cli, monkeypatch, revision):
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    miner.mine([["a", "b"]] * 2, db=STORE)
    refusal = cli("migrate", "--to", revision)
    assert refusal.code == 2
    assert "Add --yes" in refusal.err
    assert len(miner.read_rules(STORE)) == 2
    assert cli("migrate", "--to", revision, "--yes").out == f"Migrated to {revision}.\n"


def test_upgrade_to_named_revision_requires_no_confirmation(cli):
    assert cli("migrate", "--to", "0002").code == 0
