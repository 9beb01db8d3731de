import csv
import json

import pytest

from oarf.api.starting import init
from oarf.ontologies.querying import stored_queries
from tests.support.commands import invoke

NOTES = "SELECT ?x ?note ?n { ?x :note ?note OPTIONAL { ?x oarf:takes ?n } }"


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    shop = init(tmp_path_factory.mktemp("gears"), "gear-shop")[0]
    with shop.open("a", encoding="utf-8") as file:
        file.write(':finishTurn :note "=1+1" . :hobber :note "[red]Größe, \\"2\\"\\u001b[2J" .')
    return lambda *arguments: invoke("query", str(shop), *arguments)


def test_a_table_shows_short_names_and_obeys_nothing_in_a_text(ask):
    lines = [" ".join(line.split()) for line in ask(NOTES).stdout.splitlines()]

    assert lines[2:] == [":finishTurn =1+1 25", ':hobber [red]Größe, "2" [2J']


def test_json_is_exact(ask):
    first, second = json.loads(ask(NOTES, "--json").stdout)

    assert first == {"x": "https://example.org/gear-shop#finishTurn", "note": "=1+1", "n": 25}
    assert second["n"] is None


@pytest.mark.parametrize("option", [["--csv"], ["--format", "csv"]])
def test_csv_holds_no_formula(ask, option):
    rows = list(csv.reader(ask(NOTES, *option).stdout.splitlines()))

    assert [row[1:] for row in rows[:2]] == [["note", "n"], ["'=1+1", "25"]]
    assert rows[2][1].startswith('[red]Größe, "2"')


def test_no_query_lists_the_stored_ones_and_a_wrong_name_suggests_one(ask):
    assert [row["query"] for row in json.loads(ask("--json").stdout)] == list(stored_queries())

    result = ask("reward")
    assert result.exit_code == 1
    assert "Did you mean rewards?" in result.stderr
