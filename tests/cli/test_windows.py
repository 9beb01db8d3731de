"""What differs on Windows, as far as that can be shown anywhere."""

import json
import os
import subprocess
import sys
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import oarf
from oarf.cli import main
from oarf.files import require_writable
from oarf.ontologies.imports import absolute, local_file
from oarf.words import shell_word
from tests.support.commands import invoke


@pytest.fixture
def gears(tmp_path):
    return oarf.init(tmp_path / "my shop", "gear-shop")[0]


@pytest.mark.parametrize("encoding", ["cp1252", "cp437", "ascii"])
def test_formulas_are_printed_in_any_encoding(gears, encoding):
    ended = subprocess.run(
        [sys.executable, "-m", "oarf", "derive", gears],
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": encoding},
    )
    assert ended.returncode == 0, ended.stderr
    # Click takes ASCII for a mistake in the setup, and writes UTF-8.
    printed = ended.stdout.decode("utf-8" if encoding == "ascii" else encoding)
    assert "maximum FlowTime - 3000 <= 0" in printed.replace("−", "-").replace("≤", "<=")


def test_names_that_the_encoding_lacks_survive_in_json_and_are_escaped_in_text(gears):
    words = ["query", str(gears), 'SELECT ?x { BIND("Größe 车床" AS ?x) }']
    runner = CliRunner(charset="cp1252")
    assert json.loads(runner.invoke(main, [*words, "--json"]).stdout_bytes) == [{"x": "Größe 车床"}]
    assert r"Größe \u8f66\u5e8a" in runner.invoke(main, words).stdout


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        (r"C:\plant\Größe.ttl", r"C:\plant\Größe.ttl"),
        (r"\\server\R&D (new)\shop.ttl", r'"\\server\R&D (new)\shop.ttl"'),
        ("Jo's shop", '"Jo\'s shop"'),
        ("C:\\my shop\\", '"C:\\my shop\\\\"'),
        ('6" pipe', '"6"" pipe"'),
        ("90% load", '"90% load"'),
        ("a%PATH%", '"a"^%"PATH"^%'),
        ("", '""'),
    ],
)
def test_a_word_is_quoted_as_cmd_reads_it(text, typed):
    assert shell_word(text, windows=True) == typed


@pytest.mark.skipif(os.name == "nt", reason="needs sh")
@given(st.text(" a'\"$`\\!%&*;~#é", max_size=6))
def test_sh_reads_a_quoted_word_back(text):
    assert subprocess.check_output(["sh", "-c", f"printf %s {shell_word(text)}"]).decode() == text


def test_a_printed_command_has_double_quotes(tmp_path):
    shop = tmp_path / "my shop" / "shop.ttl"
    assert f'Next: oarf check "{shop}"' in invoke("init", shop.parent).stdout


SHARE = PureWindowsPath(r"\\Files\plant\my shop")


@pytest.mark.parametrize(
    ("folder", "entry", "file"),
    [
        (SHARE, "tools.ttl", SHARE / "tools.ttl"),
        (SHARE, r"..\lib\tools%201.ttl", r"\\files\plant\lib\tools 1.ttl"),
        (SHARE, "file://files/common/t.ttl", r"\\files\common\t.ttl"),
        (SHARE, "file:////files/common/t.ttl", r"\\files\common\t.ttl"),
        (SHARE, "file://///files/common/t.ttl", r"\\files\common\t.ttl"),
        (SHARE, r"\\files\common\t.ttl", r"\\files\common\t.ttl"),
        (SHARE, "file:/C:/lib/t.ttl", r"C:\lib\t.ttl"),
        (SHARE, "file://C:/lib/t.ttl", r"C:\lib\t.ttl"),
        (SHARE, r"C:\lib\t.ttl", r"C:\lib\t.ttl"),
        (SHARE, "file://elsewhere/plant/t.ttl", None),
        (PureWindowsPath(r"C:\shop"), "t.ttl", r"C:\shop\t.ttl"),
        (PureWindowsPath(r"C:\shop"), "file:////files/plant/t.ttl", None),
        (PurePosixPath("/shop"), "file://localhost/lib/t.ttl", "/lib/t.ttl"),
        (PurePosixPath("/shop"), "file://files/lib/t.ttl", None),
    ],
)
def test_a_catalog_finds_files_on_the_shops_own_server_only(folder, entry, file):
    address = absolute(entry, (folder / "catalog-v001.xml").as_uri())
    assert local_file(address, folder) == (file and type(folder)(file))


def test_a_file_that_excel_holds_is_kept_and_the_user_is_told_to_close_it(gears, monkeypatch):
    held = gears.with_name("list.csv")
    held.write_bytes(b"open in Excel")
    before, opening = {*gears.parent.iterdir()}, Path.open

    def as_on_windows(path, mode="r", *others, **options):
        if path == held and mode != "rb":
            raise PermissionError(13, "Access is denied", str(path))
        return opening(path, mode, *others, **options)

    monkeypatch.setattr(Path, "open", as_on_windows)
    result = invoke("simulate", gears, "--runs", 1, "--schedule", held)
    assert result.exit_code == 1
    assert f"{held}: Access is denied. If it is open in Excel" in result.stderr
    assert "close it" in result.stderr
    assert held.read_bytes() == b"open in Excel"
    assert {path.name for path in {*gears.parent.iterdir()} - before} <= {"shop.rewards.ttl"}


def test_a_folder_is_probed_once_and_left_clean(tmp_path, monkeypatch):
    require_writable(tmp_path / "shop.rules.ttl")
    assert not [*tmp_path.iterdir()]
    tries = []

    def denied(path, *_):
        tries.append(path)
        raise PermissionError(13, "Access is denied", path)

    monkeypatch.setattr(os, "open", denied)
    with pytest.raises(PermissionError, match=r"shop\.rules\.ttl"):
        require_writable(tmp_path / "shop.rules.ttl")
    assert len(tries) == 1
