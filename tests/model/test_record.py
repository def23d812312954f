"""One declaration of an option serves the command, the API, the file, the record and the guard."""

import json
from dataclasses import dataclass
from fractions import Fraction

import pytest

import miner
from miner.cli.commands.mine import command
from miner.model.options import Role, option
from miner.model.record import Origin, Record
from miner.model.secrets import is_masked, without_secrets
from miner.model.spec import Spec
from miner.model.value_types import Text

TABLE = Origin("database", "mysql://me@here/app", {})


def differences(before, now, *roles, origin=TABLE):
    found = Record(origin, Spec(**now)).differences(Record(TABLE, Spec(**before)), *roles or Role)
    return [each.name for each in found]


def test_the_command_has_every_option_of_the_spec():
    flags = {flag for parameter in command.params for flag in parameter.opts}
    assert {each.flag for each in Spec.options()} <= flags


def test_a_new_option_is_recorded_and_guarded_by_its_declaration_alone():
    @dataclass(frozen=True, kw_only=True)
    class Later(Spec):
        only_in: str | None = option(None, Role.ROWS, Text("NAME"), "Read one country.")

    plain, french = (Record(TABLE, Later.of(given)) for given in ({}, {"only_in": "France"}))
    assert french.as_json()["only_in"] == "France"
    assert [each.name for each in french.differences(plain, Role.ROWS)] == ["--only-in"]


def test_a_record_reads_back_as_the_spec_that_made_it():
    spec = Spec(min_support="0.07", max_size="all", if_tags="a", tag_separator=r"\t", rules=True)
    again = Record.from_json(json.loads(json.dumps(Record(TABLE, spec).as_json())))
    assert again == Record(TABLE, spec)
    assert again.spec.min_support == Fraction(7, 100)


def test_a_wrong_keyword_names_the_nearest():
    with pytest.raises(TypeError, match="'min_suport'; did you mean 'min_support'"):
        miner.mine([["a"]], min_suport=0.1)


@pytest.mark.parametrize(
    ("query", "is_same"),
    [
        ("SELECT id,\n    tag\nFROM t WHERE k='a b';", True),
        ("SELECT id, tag FROM t WHERE k = 'a  b'", False),
        ("SELECT id, tag FROM t -- WHERE k = 'a b'", False),
        ("SELECT id, tag FROM tWHERE k = 'a b'", False),
    ],
)
def test_only_the_spacing_of_sql_is_no_difference(query, is_same):
    found = differences({"query": "SELECT id, tag FROM t WHERE k = 'a b'"}, {"query": query})
    assert found == ([] if is_same else ["--query"])


def test_a_schema_is_part_of_the_source():
    other = Origin("database", "mysql://you@there/app", {}, "b")
    assert differences({}, {}, origin=other) == ["the source"]


def test_the_default_support_is_never_one_project():
    assert [Spec().threshold(n) for n in (1, 20, 40, 41)] == [2, 2, 2, 3]
    assert Spec(min_support="5%").threshold(20) == 1


@pytest.mark.parametrize(
    "text",
    [
        "mysql://u:hunter2@h/db",
        "mysql:/u:hunter2@h/db",
        "/home/u:hunter2@h/db",
        "jdbc:mysql://h/db?user=u&password=hunter2",
        "dblink('host=h password=hunter2', 'SELECT 1')",
        "dblink('host=h password = ''a hunter2''', 'SELECT 1')",
        "dblink('postgresql://u:hunter2@h/db', 'SELECT 1')",
        "dblink('password=' || 'hunter2', 'SELECT 1')",
        "Server=h;Pwd={a hunter2}",
        "AES_DECRYPT(UNHEX(tag), 'hunter2')",
        "aes_decrypt(tag, SHA2('hunter2', 512))",
        "pgp_sym_decrypt(tag, 'it''s hunter2')",
    ],
)
def test_a_secret_is_masked(text):
    masked = without_secrets(text)
    assert "hunter2" not in masked
    assert is_masked(masked)
    assert without_secrets(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "mysql://u@h:3306/db",
        "has_password = 1 AND rating = '***'",
        "email LIKE '%@example.com' AND at > '2020-01-01 10:00:00'",
        "id::text=ANY(@ids) AND tags::jsonb@>'[1]'",
        "tag = 'password' OR tag = 'encryption'",
    ],
)
def test_other_text_is_left_alone(text):
    assert (without_secrets(text), is_masked(text)) == (text, False)
