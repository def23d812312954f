"""Seeded properties of masking, and of comparing SQL that was stored masked."""

import json
import random
import subprocess
import sys

import pytest

from miner.errors import InputError
from miner.model.options import Role
from miner.model.record import Origin, Record, read_settings
from miner.model.secrets import is_masked, redact_errors, redact_sql, without_secrets
from miner.model.spec import Spec

ORIGIN = Origin("database", "mysql://me@here/app", {})
SECRET = "zq7xw"
FUNCTIONS = ["AES_DECRYPT", "pgp_sym_decrypt", "dblink", "hmac", "DECODE", '"decrypt"', "sha2"]
NOISE = ["'", '"', "\\", "$", "`", " ", "\n", ",", ")", "(", "--", "/*", "#", ";", "é", "@"]
QUOTING = [
    lambda text: "'" + text.replace("'", "''") + "'",
    lambda text: "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'",
    lambda text: "E'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'",
    lambda text: '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"',
    lambda text: f"$key${text}$key$",
    lambda text: "$$" + text.replace("$", "") + "$$",
]


def generate_statement(rng):
    quote = rng.choice(QUOTING)

    def generate_argument():
        noise = ["".join(rng.choices(NOISE, k=rng.randint(0, 3))) for _ in range(2)]
        argument = quote(SECRET.join(noise))
        for _ in range(rng.randint(0, 3)):
            argument = rng.choice(["TRIM({})", "CONCAT(t, {})", "{} || t"]).format(argument)
        return argument

    arguments = ", ".join(generate_argument() for _ in range(rng.randint(1, 3)))
    call = rng.choice(FUNCTIONS) + rng.choice(["", " ", "/* c */"]) + f"({arguments})"
    template = rng.choice(
        ["SELECT id, {} FROM t", "{} > 0", "SELECT /*! {} */ 1", "1 -- it's\n+{}"]
    )
    return template.format(call)


def load_stored_record(settings):
    return Record.from_json(read_settings(json.dumps(settings)))


def list_changes(stored, where):
    return Record(ORIGIN, Spec(where=where)).differences(stored, Role.ROWS)


def test_redact_sql_masks_every_literal_and_is_idempotent():
    rng = random.Random(1)
    for _ in range(400):
        statement = generate_statement(rng)
        masked = redact_sql(statement)
        assert SECRET not in masked, statement
        assert redact_sql(masked) == masked, statement


def test_redact_sql_keeps_the_statement_structure():
    masked = redact_sql("SELECT AES_DECRYPT(FROM_BASE64(TRIM(t)), 'k'), f($$k$$, 0x6B) FROM `t`")
    assert masked == "SELECT AES_DECRYPT(FROM_BASE64(TRIM(t)), ***), f(***, ***) FROM `t`"
    assert is_masked(masked)


@pytest.mark.parametrize(
    "sql", ["tag = 'encryption' AND description(x) > ''", "encode(id, 'hex') = 'ab'", "md5(t) = u"]
)
def test_redact_sql_without_secret_is_unchanged(sql):
    assert redact_sql(sql) == sql
    assert not is_masked(sql)


def test_redact_errors_masks_truncated_literal():
    statement = f"AES_DECRYPT(t,, 'my {SECRET}')"
    with pytest.raises(InputError) as raised, redact_errors([statement]):
        raise InputError(f"Syntax error near ', 'my {SECRET[:3]}' at line 1. Check --where.")
    assert str(raised.value) == "Syntax error near ', '*** ***' at line 1. Check --where."


@pytest.mark.parametrize("template", ["tag = 'npm:{}@18'", "AES_DECRYPT(t, $${}$$) > 0"])
def test_differences_detects_change_in_masked_text(template):
    react, vue = (Record(ORIGIN, Spec(where=template.format(name))) for name in ("react", "vue"))
    assert "react" not in json.dumps(react.as_json())
    stored = load_stored_record(react.as_json())
    assert list_changes(stored, f" {react.spec.where} ;") == []
    assert [change.name for change in list_changes(stored, vue.spec.where)] == ["--where"]
    assert load_stored_record(vue.as_json()).differences(stored, Role.ROWS)
    assert not stored.differences(stored, Role.ROWS)


def test_differences_accepts_unchanged_job_stored_without_digest(monkeypatch):
    monkeypatch.setattr("miner.model.record.compute_sql_digest", lambda sql: "unused")
    rng = random.Random(2)
    statements = ["tag = 'npm:react@18'", "id IN (SELECT dblink('password=x', 'SELECT 1'))"]
    for where in statements + [generate_statement(rng) for _ in range(60)]:
        options = {"where": without_secrets(where)}
        stored = load_stored_record({"source": vars(ORIGIN) | {"options": options}})
        assert list_changes(stored, where) == [], where
        assert list_changes(stored, f"other AND {where}"), where


def test_redact_sql_without_sensitive_call_does_not_import_tokenizer():
    program = (
        "import sys; from miner.model.record import redact_sql; redact_sql(\"tag = 'a'\");"
        "sys.exit('sqlglot' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
