"""The files and tables that the benchmarks read, each made when it is first wanted."""

import csv
import os
import random
import subprocess
import sys
import uuid
from pathlib import Path

import oner_data

import miner

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))
import real_data  # noqa: E402
from link_tables import analyze_table, ensure_database, has_table, load_link_table  # noqa: E402
from servers import SERVERS  # noqa: E402
from servers.base import sql  # noqa: E402
from sites import create_table, rows_of  # noqa: E402

DATA = Path(os.environ.get("MINER_TEST_DATA", ROOT.parent / "shared" / "data"))
TENFOLD_PROJECTS, SEGMENTS = 465_100, 20
# On a server that the environment names, the tables stay here for the next run.
DATABASE = "miner_benchmark"
FORUM_POSTS = {"300k": 100_000, "3m": 1_000_000, "30m": 10_000_000}  # by the number of rows


class Inputs:
    def __init__(self, folder, stack):
        self.folder, self._stack, self._servers = folder, stack, {}
        folder.mkdir(exist_ok=True)

    def _file(self, name, write):
        path = self.folder / name
        if not path.exists():
            write(partial := path.with_suffix(".partial"))
            partial.rename(path)
        return path

    def _rows(self, name, rows, *more):
        def write(path):
            with path.open("w", encoding="utf-8", newline="") as file:
                writer = csv.writer(file, lineterminator="\n")
                writer.writerow(["project_id", "tag_name", *more])
                writer.writerows(rows())

        return self._file(name, write)

    def tenfold(self):
        return self._rows("tenfold.csv", _tenfold_rows)

    def in_segments(self):
        """Tenfold, with its projects dealt out in turn, so that no segment is a range of ids."""
        rows = ((project, tag, f"s{project % SEGMENTS}") for project, tag in _tenfold_rows())
        return self._rows("segments.csv", lambda: rows, "segment")

    def hundredfold(self):
        """Ten copies of tenfold, so that the work grows and the answer does not."""

        def copies():
            rows = list(_tenfold_rows())
            for copy in range(10):
                yield from ((project + copy * TENFOLD_PROJECTS, tag) for project, tag in rows)

        return self._rows("hundredfold.csv", copies)

    def with_text_ids(self):
        """The Stack Exchange questions ten times over, under random UUIDs, in no order."""

        def rows():
            rng = random.Random(1)
            with (DATA / "datascience_se_questions.csv").open(encoding="utf-8") as file:
                baskets = [row["Tags"][1:-1].split("><") for row in csv.DictReader(file)] * 10
            ids = [uuid.UUID(int=rng.getrandbits(128)) for _ in baskets]
            rows = [(id_, tag) for id_, basket in zip(ids, baskets, strict=True) for tag in basket]
            return rng.sample(rows, len(rows))

        return self._rows("text_ids.csv", rows)

    def features(self, rows):
        return self._file(f"features_{rows}.csv", lambda path: oner_data.write(path, rows, seed=1))

    def new_sqlite(self, name):
        for old in self.folder.glob(f"{name}.db*"):
            old.unlink()
        return f"sqlite:///{self.folder}/{name}.db"

    def server(self, name):
        if name not in self._servers:
            self._servers[name] = self._stack.enter_context(SERVERS[name]())
        return self._servers[name]

    def database(self, name):
        """A migrated database on that server, with tenfold as its project_tags."""
        url = ensure_database(self.server(name), DATABASE)
        if not sql(url, "SELECT 1 FROM project_tags LIMIT 1"):
            miner.load(self.tenfold(), url)
            analyze_table(url, "project_tags")
        return url

    def load_forum(self, server_name, size):
        """Return the URL of a database with the forum of that size as post_tags and tags."""
        url = ensure_database(self.server(server_name), f"forum_{size}")
        if not has_table(url, "post_tags"):
            directory = self.folder / f"forum_{size}"
            if not (directory / "tags.csv").exists():
                generator = [sys.executable, DATA.parent / "generate_forum.py"]
                command = [*generator, str(FORUM_POSTS[size]), directory]
                subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            links = _read_csv(directory / "post_tags.csv")
            load_link_table(url, links, _read_csv(directory / "tags.csv"))
        return url

    def with_book(self):
        url = self.database("mysql")
        if not has_table(url, "fc_project_tags"):
            real_data.load_dump(DATA, url)
        return url

    def normalised(self):
        """Tenfold as an application keeps it: post_tags(post_id, tag_id) beside tags(id, name)."""
        url = self.database("mysql")
        if not has_table(url, "post_tags"):
            sql(
                url,
                "DROP TABLE IF EXISTS tags, filling",
                "CREATE TABLE tags AS SELECT ROW_NUMBER() OVER (ORDER BY MIN(project_id), tag_name)"
                " AS id, tag_name AS name FROM project_tags GROUP BY tag_name",
                "ALTER TABLE tags ADD PRIMARY KEY (id), ADD UNIQUE (name)",
                "CREATE TABLE filling (post_id INT, tag_id INT, PRIMARY KEY (post_id, tag_id))",
                "INSERT INTO filling SELECT project_id, id FROM project_tags"
                " JOIN tags ON name = tag_name ORDER BY project_id, id",
                "CREATE INDEX by_tag ON filling (tag_id)",
                "ALTER TABLE filling RENAME TO post_tags",
            )
            analyze_table(url, "post_tags")
        return url

    def with_retail(self):
        url = self.database("mysql")
        if not has_table(url, "retail"):
            baskets = [line.split() for line in (DATA / "retail.dat").read_text().splitlines()]
            create_table(url, "retail", rows_of(baskets))
            analyze_table(url, "retail")
        return url

    def with_hundredfold(self, name):
        url = self.database(name)
        if not has_table(url, "hundredfold"):
            like = (
                "(LIKE project_tags INCLUDING ALL)" if name == "postgres" else "LIKE project_tags"
            )
            copies = (
                f"INSERT INTO filling SELECT project_id + {copy * TENFOLD_PROJECTS}, tag_name "
                "FROM project_tags"
                for copy in range(10)
            )
            sql(url, "DROP TABLE IF EXISTS filling", f"CREATE TABLE filling {like}", *copies)
            sql(url, "ALTER TABLE filling RENAME TO hundredfold")
            analyze_table(url, "hundredfold")
        return url


def _tenfold_rows():
    """Each project is a Freecode project with 15% of its tags dropped, plus 15% of another's."""
    rng, baskets = random.Random(1), [sorted(basket) for basket in real_data.freecode(DATA)]
    for project in range(1, TENFOLD_PROJECTS + 1):
        tags = [tag for tag in rng.choice(baskets) if rng.random() >= 0.15]
        tags += [tag for tag in rng.choice(baskets) if rng.random() < 0.15]
        yield from ((project, tag) for tag in dict.fromkeys(tags))


def _read_csv(path):
    """Yield the rows below the header, with the IDs as integers."""
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.reader(file)
        next(rows)
        for row in rows:
            yield tuple(int(cell) if cell.isdecimal() else cell for cell in row)
