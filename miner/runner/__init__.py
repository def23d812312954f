"""One run: lock, read, count, publish, record."""
