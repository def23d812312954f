"""The result tables: their schema, their migration, and writing and reading them."""
