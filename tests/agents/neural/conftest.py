import pytest

from oarf.agents.neural import environment, training


@pytest.fixture(autouse=True)
def _brief(monkeypatch):
    """Fewer scenarios and points on the curve: those would take longer than the training."""
    monkeypatch.setattr(environment, "MOST_SCENARIOS", 128)
    monkeypatch.setattr(training, "VALIDATIONS", 2)
    monkeypatch.setattr(training, "VALIDATION_RUNS", (8, 16))
