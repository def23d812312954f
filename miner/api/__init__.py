"""The Python API, a file for each command. `miner` re-exports it."""
