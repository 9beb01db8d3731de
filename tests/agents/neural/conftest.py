import pytest

from oarf.agents.neural import environment, training


@pytest.fixture(autouse=True)
def _brief(monkeypatch):
    """Fewer scenarios and fewer points on the curve: those would take longer than the training."""
    monkeypatch.setattr(environment, "MOST_SCENARIOS", 128)
    monkeypatch.setattr(training, "LOOKS", 2)
    monkeypatch.setattr(training, "RUNS_A_LOOK", (8, 16))
