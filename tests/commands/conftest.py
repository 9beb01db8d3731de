import json

import pytest

from tests.invoking import invoke


@pytest.fixture
def oarf(tmp_path, monkeypatch):
    """Runs a command in an empty folder, and returns what it printed, as JSON if asked for."""
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0):
        result = invoke(*words)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in words else result.output

    return run


@pytest.fixture
def edit():
    def replace(path, old, new):
        text = path.read_text()
        assert old in text
        path.write_text(text.replace(old, new, 1))

    return replace


@pytest.fixture
def shop(oarf, edit, tmp_path):
    """The job shop, with short runs."""
    oarf("init", ".", "--example", "job-shop")
    edit(tmp_path / "shop.ttl", "ordersPerRun 2500", "ordersPerRun 300")
    return tmp_path / "shop.ttl"
