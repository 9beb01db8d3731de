import textwrap

import pytest

from oarf import load


@pytest.fixture
def file(tmp_path):
    """``file("a,b\\n1,2")`` writes a file and returns its path."""

    def write(text, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(textwrap.dedent(text).lstrip("\n").encode())
        return path

    return write


@pytest.fixture(scope="session")
def shop_in():
    """The shop that an import wrote, read back and validated."""

    return lambda imported: load(imported.shop).shop
