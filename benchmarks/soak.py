"""Mine again and again as two jobs among writers, readers, rivals and kills, and report faults.

    python benchmarks/soak.py --runs 200 --seed 1 [--server mysql|mariadb|postgres] [--url URL]

One job reads tag names, and the other reads tag IDs and a lookup table, which is reloaded and
renumbered during its runs.
It works in a database of its own, which it drops. Without --url it starts a private server.
The seed decides the rows, the writes and each run's fate; the scheduler decides the rest.
"""

import argparse
import random
import re
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, chdir, contextmanager, nullcontext, suppress
from pathlib import Path

import sqlalchemy as sa

import miner

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from runner.dialects import DIALECTS
from runner.harness import PATIENCE, Child, wait_for
from servers import mariadb, mysql, postgres
from servers.base import Server, connect, sql

PROJECTS = 4000
WRITERS = 2
# Every project has these, so any count of them that differs from N mixes two instants.
ALWAYS = ("always 1", "always 2", "always 3")
COLUMNS = "project_id BIGINT, tag_name VARCHAR(400), PRIMARY KEY (project_id, tag_name)"
FATES = {
    "left alone": 25,
    "rival": 15,
    "SIGKILL": 30,
    "SIGTERM": 8,
    "SIGINT": 7,
    "timeout": 5,
    "connections cut": 10,
    "poisoned row": 5,
    "half reloaded": 4,
    "lookup renumbered": 25,
    "lookup reloaded": 10,
    "lookup truncated": 4,
}
LOOKUP_JOB = "posts"
JOBS = ("", LOOKUP_JOB)
POISON = "x" * 300
TAG_NAMES = (*ALWAYS, POISON, *(f"tag {number}" for number in range(60)))
SOURCE_TABLES = ("project_tags", "post_tags")
LINK_COLUMNS = "project_id BIGINT, tag_id INT, PRIMARY KEY (project_id, tag_id)"
LOOKUP_OPTIONS = (
    *("--table", "post_tags", "--tag-column", "tag_id"),
    *("--tag-names", "SELECT id, name FROM tags"),
)
# The only errors that a change to the lookup table may cause.
LOOKUP_ERRORS = {
    "lookup renumbered": "--tag-names changed while",
    "lookup reloaded": "--tag-names changed while|under half",
    "lookup truncated": "--tag-names names .* under half",
}


def generate_project_rows(rng, project):
    tags = {f"tag {int(rng.paretovariate(0.6)) % 60}" for _ in range(6)}
    return [(project, tag) for tag in (*ALWAYS, *sorted(tags))]


def build_insert(table, rows):
    return f"INSERT INTO {table} VALUES {', '.join(repr(tuple(row)) for row in rows)}"


class Soak:
    def __init__(self, url, dialect, seed):
        self.url, self.dialect, self.seed = url, dialect, seed
        self.figures, self.faults = Counter(), []
        self.over = threading.Event()
        self.ready = threading.Barrier(WRITERS + 3)
        self.neighbours = set()  # the sessions of the writers and readers
        self.writers = [threading.Lock() for _ in range(WRITERS)]  # held by a reload
        self.usual_seconds = 1.0  # from a run's first phase to its end
        self.tag_ids = {name: tag_id for tag_id, name in enumerate(TAG_NAMES)}

    def run(self, num_runs):
        chance = random.Random(self.seed)
        sql(self.url, f"CREATE TABLE project_tags ({COLUMNS})")
        miner.migrate(self.url, job=JOBS)
        sql(self.url, f"CREATE TABLE post_tags ({LINK_COLUMNS})")
        sql(self.url, "CREATE INDEX by_tag ON post_tags (tag_id, project_id)")
        sql(self.url, "CREATE TABLE tags (id INT PRIMARY KEY, name VARCHAR(400))")
        rows = [
            row for project in range(PROJECTS) for row in generate_project_rows(chance, project)
        ]
        sql(self.url, self.build_lookup_insert(), *self.build_row_inserts(rows))
        tables = self.tables()
        self.round(chance, "left alone", with_other=True)
        work = [(self.write, n) for n in range(WRITERS)] + [(self.read, 0), (self.read, 2)]
        threads = [threading.Thread(target=self.repeat, args=each) for each in work]
        for thread in threads:
            thread.start()
        try:
            self.ready.wait(PATIENCE)
            fates = list(FATES)  # each comes once, before chance takes over
            while fates or self.figures["runs"] < num_runs - 2:
                fate = fates.pop() if fates else chance.choices(list(FATES), FATES.values())[0]
                if fate in LOOKUP_ERRORS:
                    self.run_lookup_round(chance, fate)
                    continue
                with self.spoiled(fate):
                    self.round(chance, fate, with_other=chance.random() < 0.3)
            self.round(chance, "left alone", engine="duckdb", with_other=True)
        finally:
            self.over.set()
            for thread in threads:
                thread.join()
        self.look_for_leftovers(tables)

    # Runs

    def round(self, chance, fate, engine=None, with_other=False):
        """One job meets its fate. The other, if it runs meanwhile, must not notice."""
        job, other = chance.sample(JOBS, 2)
        beside = [self.start(other)] if with_other else []
        engine = engine or chance.choice(["database", "database", "duckdb"])
        options = ["--engine", engine, "--min-support", chance.choice(["2%", "5%", "10%"])]
        moment = chance.random() * self.usual_seconds
        if fate == "timeout":
            options += ["--timeout", f"{moment + 0.01:.2f}"]
        self.figures[f"fate: {fate}"] += 1
        runs = [self.start(job, *options) for _ in range(2 if fate == "rival" else 1)]
        wait_for(lambda: all(run.err for run in (runs[0], *beside)))
        started = time.monotonic()
        if fate.startswith("SIG"):
            time.sleep(moment)
            runs[0].signal(getattr(signal, fate))
        elif fate == "connections cut":
            time.sleep(moment)
            self.cut_connections()
        codes = sorted(run.wait() for run in runs)
        logs = [run.err for run in runs]
        if fate == "left alone":
            self.usual_seconds = time.monotonic() - started
        self.figures.update(f"exit: {code}" for code in codes)
        allowed = {"left alone": [[0]], "rival": [[0, 0], [0, 75]], "SIGKILL": [[0], [-9]]}
        allowed |= {"poisoned row": [[0]], "half reloaded": [[1]]}
        for run in beside:
            self.figures["runs beside the other job"] += 1
            self.figures[f"exit: {(code := run.wait())}"] += 1
            if code not in {"half reloaded": [1], "connections cut": [0, 1]}.get(fate, [0]):
                self.faults.append(f"beside {fate}, the other job gave {code}: {run.err[-1500:]}")
        if fate == "half reloaded" and "under half" not in logs[0]:
            self.faults.append(f"a half-finished reload was not noticed: {logs[0][-1500:]}")
        # A signal may arrive when the interpreter is already shutting down.
        late = [[-getattr(signal, fate)]] if fate.startswith("SIG") else []
        if codes not in allowed.get(fate, [[0], [1], *late]) or "Traceback" in "".join(logs):
            self.faults.append(f"{fate} gave {codes}: {''.join(logs)[-1500:]}")

    def run_lookup_round(self, rng, fate):
        """Change the lookup table during a run, which must publish the true counts or fail."""
        self.figures[f"fate: {fate}"] += 1
        options = ["--engine", rng.choice(["database", "duckdb"]), "--min-support", "5%"]
        with ExitStack() as exit_stack:
            for writer_lock in self.writers:
                exit_stack.enter_context(writer_lock)
            execute = exit_stack.enter_context(connect(self.url)).exec_driver_sql
            if fate == "lookup renumbered":
                self.begin_renumbering(execute, rng)
            elif fate == "lookup truncated":  # every project keeps one named row
                execute(f"DELETE FROM tags WHERE name <> '{ALWAYS[0]}'")
            run = self.start(LOOKUP_JOB, *options)
            # Squaring favours the start of the run, when the source is read.
            time.sleep(rng.random() ** 2 * self.usual_seconds)
            if fate == "lookup renumbered":
                execute("COMMIT")
            elif fate == "lookup reloaded":
                execute("DELETE FROM tags")
                time.sleep(rng.random() * self.usual_seconds / 4)
                execute(self.build_lookup_insert())
            exit_code = run.wait()
            if fate == "lookup truncated":
                execute("DELETE FROM tags")
                execute(self.build_lookup_insert())
            self.figures[f"exit: {exit_code}"] += 1
            if exit_code == 1 and re.search(LOOKUP_ERRORS[fate], run.err):
                self.figures[f"refused: {fate}"] += 1
            elif exit_code != 0 or fate == "lookup truncated":
                self.faults.append(f"{fate} gave {exit_code}: {run.err[-1500:]}")
            else:
                self.check_published_names(fate)

    def begin_renumbering(self, execute, rng):
        """Permute the tag IDs of both tables, in a transaction that the caller commits."""
        new_ids = rng.sample(range(len(TAG_NAMES)), len(TAG_NAMES))
        self.tag_ids = dict(zip(TAG_NAMES, new_ids, strict=True))
        rows = execute("SELECT project_id, tag_name FROM project_tags").all()
        execute("BEGIN")
        execute("DELETE FROM tags")
        execute(self.build_lookup_insert())
        execute("DELETE FROM post_tags")
        execute(self.build_link_insert(rows))

    def check_published_names(self, fate):
        """Compare the published singletons with the source. The writers must be paused."""
        expected = dict(sql(self.url, "SELECT tag_name, COUNT(*) FROM project_tags GROUP BY 1"))
        published = sql(self.url, f"SELECT tag, num_projs FROM {LOOKUP_JOB}_tag_singletons")
        if not published or any(expected.get(tag) != count for tag, count in published):
            self.faults.append(f"{fate} published wrong counts: {published}")

    def build_lookup_insert(self):
        return build_insert("tags", ((tag_id, name) for name, tag_id in self.tag_ids.items()))

    def build_link_insert(self, rows):
        return build_insert("post_tags", ((project, self.tag_ids[name]) for project, name in rows))

    def build_row_inserts(self, rows):
        """Return the statements that add (project, tag name) rows to the sources of both jobs."""
        return build_insert("project_tags", rows), self.build_link_insert(rows)

    def start(self, job, *options):
        if job == LOOKUP_JOB:
            options = (*LOOKUP_OPTIONS, *options)
        self.figures["runs"] += 1
        return Child(["--db", self.url, *(["--job", job] if job else []), *options])

    @contextmanager
    def spoiled(self, fate):
        """The source as this fate has it."""
        with ExitStack() as undo:
            if fate == "poisoned row":
                sql(self.url, *self.build_row_inserts([(-1, POISON)]))
                for table in SOURCE_TABLES:
                    undo.callback(sql, self.url, f"DELETE FROM {table} WHERE project_id = -1")
            elif fate == "half reloaded":  # in tag order, so every project is back already
                for writer in self.writers:
                    undo.enter_context(writer)
                later = f"FROM project_tags WHERE tag_name > '{ALWAYS[1]}'"
                rows = sql(self.url, f"SELECT * {later}")
                remaining_ids = tuple(self.tag_ids[name] for name in ALWAYS[:2])
                sql(self.url, f"DELETE FROM post_tags WHERE tag_id NOT IN {remaining_ids}")
                sql(self.url, f"DELETE {later}")
                undo.callback(sql, self.url, *self.build_row_inserts(rows))
            yield

    def cut_connections(self):
        for session, _ in sql(self.url, self.dialect.sessions):
            if session not in self.neighbours:
                with suppress(sa.exc.DBAPIError):  # it has ended already
                    sql(self.url, self.dialect.kill.format(session))

    # Neighbours

    def repeat(self, step, argument):
        chance = random.Random(f"{self.seed} {step.__name__} {argument}")
        with connect(self.url) as connection:
            execute = connection.exec_driver_sql
            execute(self.dialect.impatient)
            self.neighbours.add(execute(self.dialect.own_session).scalar())
            self.ready.wait(PATIENCE)
            while not self.over.wait(0.05):
                try:
                    with self.writers[argument] if step == self.write else nullcontext():
                        step(execute, chance, argument)
                        execute("COMMIT")
                    self.figures[f"{step.__name__} transactions"] += 1
                except Exception as error:
                    self.faults.append(f"a {step.__name__} failed: {error!r}")
                    execute("ROLLBACK")

    def write(self, execute, chance, writer):
        """Replace or remove one project. NOWAIT fails if anyone has a lock on its rows."""
        project = chance.randrange(writer, PROJECTS + 400, WRITERS)
        for statement in self.dialect.begin_read_committed:  # writers take no gap locks
            execute(statement)
        for table in SOURCE_TABLES:
            execute(f"SELECT * FROM {table} WHERE project_id = {project} FOR UPDATE NOWAIT")
            execute(f"DELETE FROM {table} WHERE project_id = {project}")
        if chance.random() < 0.9:
            for statement in self.build_row_inserts(generate_project_rows(chance, project)):
                execute(statement)

    def read(self, unnamed, chance, most_seconds):
        """Every table must describe the run that the first one named, however long it takes."""
        prefix = chance.choice([f"{job}_" if job else "" for job in JOBS])

        def execute(query):
            return unnamed(re.sub(r"\b(?=(tag|miner)_)", prefix, query))

        execute(self.dialect.snapshot)
        run_id, n = execute("SELECT run_id, num_projects FROM miner_current").one()
        self.over.wait(chance.random() * most_seconds)
        of_run = f"WHERE run_id = {run_id}"
        run = execute(f"SELECT status, num_itemsets, num_rules FROM miner_runs {of_run}").one()
        sizes = ("tag_singletons", "tag_pairs", "tag_triples")
        expected = {
            "COUNT(*) FROM tag_itemsets": run.num_itemsets,
            " + ".join(f"(SELECT COUNT(*) FROM {table})" for table in sizes): run.num_itemsets,
            "COUNT(*) FROM tag_rules": run.num_rules,
            f"COUNT(*) FROM tag_rule_history {of_run}": run.num_rules,
            f"COUNT(*) FROM tag_singletons WHERE num_projs = {n} AND tag IN {ALWAYS}": 3,
            f"COUNT(*) FROM tag_pairs WHERE num_projs = {n} AND tag2 IN {ALWAYS}": 3,
            f"COUNT(*) FROM tag_triples WHERE num_projs = {n} AND tag3 IN {ALWAYS}": 1,
            "COUNT(*) FROM tag_pairs p JOIN tag_singletons s ON s.tag IN (p.tag1, p.tag2) "
            "WHERE p.num_projs > s.num_projs": 0,
            "COUNT(*) FROM tag_rules r JOIN tag_itemsets i ON i.itemset_id = r.antecedent_id "
            "WHERE r.confidence > 1 OR r.antecedent_projs <> i.num_projs": 0,
        }
        found = {query: execute(f"SELECT {query}").scalar() for query in expected}
        if run.status != "succeeded" or found != expected:
            self.faults.append(f"a torn or inconsistent read of run {run_id}: {found}")

    # Afterwards

    def tables(self):
        with connect(self.url) as connection:
            return sorted(sa.inspect(connection).get_table_names())

    def look_for_leftovers(self, tables):
        deadline = time.monotonic() + 5
        while (sessions := sql(self.url, self.dialect.sessions)) and time.monotonic() < deadline:
            time.sleep(0.1)
        recorded = Counter(run.status for job in JOBS for run in miner.read_runs(self.url, job=job))
        self.figures.update({f"recorded: {status}": n for status, n in recorded.items()})
        leftovers = {
            "sessions": sessions,
            "tables": set(self.tables()) - set(tables),
            "files": list(Path.cwd().glob("miner*")),
            "runs with no end": recorded["running"],
            "runs not recorded": self.figures["runs"] - self.figures["exit: 75"] - recorded.total(),
        }
        self.faults += [f"leftover {kind}: {found}" for kind, found in leftovers.items() if found]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--server", choices=list(DIALECTS), default="mysql")
    parser.add_argument("--url", help="of an account that may create databases")
    arguments = parser.parse_args()
    name, started = arguments.server, time.monotonic()
    if arguments.url:
        name = "postgres" if arguments.url.startswith("postgres") else "mysql"
        found = nullcontext(
            (postgres.Postgres if name == "postgres" else Server)(name, arguments.url)
        )
    else:
        found = {"mysql": mysql, "mariadb": mariadb, "postgres": postgres}[name].private()
    with (
        found as server,
        server.database() as url,
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
    ):
        soak = Soak(url, DIALECTS[name], arguments.seed)
        soak.run(arguments.runs)
    soak.figures["seconds"] = round(time.monotonic() - started)
    for figure, number in sorted(soak.figures.items()):
        print(f"{figure:28}{number:8,}")
    print(f"{'faults':28}{len(soak.faults):8,}", *soak.faults[:20], sep="\n")
    return 1 if soak.faults else 0


if __name__ == "__main__":
    sys.exit(main())
