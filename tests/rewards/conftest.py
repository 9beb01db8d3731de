import pytest

from oarf import load
from tests.rewards.shops import FLOOR


@pytest.fixture
def shop(tmp_path):
    """``shop(statements...)`` saves the hand-worked floor with them, and opens it."""

    def save(*statements):
        (tmp_path / "shop.ttl").write_text(FLOOR + "".join(statements), encoding="utf-8")
        return load(tmp_path / "shop.ttl")

    return save
