FROM python:3.14-slim
WORKDIR /app
COPY pyproject.toml README.md ./
COPY miner miner
COPY migrations migrations
COPY examples examples
RUN pip install --no-cache-dir ".[postgres]"
# The default store, miner.db, and the files of -o are created in the working directory.
RUN chown nobody /app
USER nobody
CMD ["miner", "--help"]
