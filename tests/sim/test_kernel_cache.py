"""The cache of machine code, tried on one small kernel function."""

import pytest

from oarf.sim.kernel import loop, timers, work
from oarf.sim.kernel.compiler import loading
from oarf.sim.kernel.compiler.sources import fingerprint
from oarf.sim.kernel.timers import machine_timer


def test_a_damaged_file_is_compiled_again(tmp_path, monkeypatch):
    def load():
        (function,) = loading.compiled(machine_timer)
        assert function(2, 1) == machine_timer(2, 1)

    monkeypatch.setenv("OARF_CACHE", str(tmp_path))
    load()
    (path,) = tmp_path.rglob("*.bin")
    whole, builds = path.read_bytes(), []
    monkeypatch.setattr(loading, "_build", lambda entries: builds.append(entries) or whole[32:])
    load()
    assert not builds
    flipped = whole[:200] + bytes([whole[200] ^ 1]) + whole[201:]
    for count, damaged in enumerate((b"", whole[:20], whole[:-1], whole[:300], flipped), 1):
        path.write_bytes(damaged)
        load()
        assert (len(builds), path.read_bytes()) == (count, whole)


@pytest.mark.parametrize(
    ("module", "name", "value"),
    [(timers, "SHOP_TIMERS", 99), (work, "is_available", lambda m: True)],
    ids=["constant", "function"],
)
def test_the_key_follows_what_the_code_uses_at_any_depth(monkeypatch, module, name, value):
    before = fingerprint([loop.drive])
    assert fingerprint([loop.drive]) == before
    monkeypatch.setattr(module, name, value)
    assert fingerprint([loop.drive]) != before
