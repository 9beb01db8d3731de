"""Turns the runs of a rule and its rivals into evidence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from oarf.evaluation.comparison import measures_of, steady_state_note
from oarf.evaluation.evidence import Contrast, Evidence, Role, Verdict
from oarf.evaluation.paired import PairedRuns, meaning
from oarf.evaluation.side_effects import side_effects
from oarf.evaluation.verdict import choose
from oarf.evaluation.wording import in_words, run_text
from oarf.sim.rule import Policy

Rivals = Sequence[tuple[Role, Policy]]


def judge(runs: PairedRuns, rule: Policy, rivals: Rivals, evidence: Evidence) -> Evidence:
    """Return ``evidence`` with the verdict on a rule. Its rivals start with the current rule, and
    all have been run."""
    others = [rival for _, rival in rivals]
    runs.require_one_to_finish([rule, *others])
    starts = [rival for role, rival in rivals if role == "start"]
    choice = choose(runs, [*others, rule], starts)
    verdict: Verdict = "better" if runs.evaluator.is_random else "fitted"
    if not choice.is_feasible:
        verdict = "infeasible"
    elif choice.chosen is not rule:
        verdict = "keep"
    elif choice.equal:
        verdict = "undecided"
    # A rule that overloads the shop is no yardstick.
    base = next((one for one in others if not runs.fault(one)), choice.chosen)
    is_change = meaning(choice.chosen) != meaning(others[0])
    note = steady_state_note(runs, choice.chosen)
    return replace(
        evidence,
        verdict=verdict,
        recommended=choice.chosen.name,
        undecided=tuple(one.name for one in choice.undecided),
        run=run_text(runs.evaluator.shop),
        test_runs=runs.runs(rule),
        objective=runs.objective(rule),
        measures=measures_of(runs, rule),
        fault=runs.fault(rule),
        limits=runs.limits(rule),
        comparisons=tuple(_contrast(runs, rule, role, rival) for role, rival in rivals),
        side_effects=side_effects(runs, choice.chosen, base) if is_change else (),
        notes=(*evidence.notes, *filter(None, [note])),
    )


def _contrast(runs: PairedRuns, rule: Policy, role: Role, rival: Policy) -> Contrast:
    broken = (one.name or one.statement for one in runs.limits(rival) if one.verdict == "fails")
    return Contrast(
        rival=rival.name,
        role=role,
        rival_objective=runs.mean(rival),
        saving=runs.saving(rule, rival),
        gain=runs.gain(rule, rival),
        measures=measures_of(runs, rival),
        fault=runs.fault(rival),
        broken=() if runs.fault(rival) else tuple(broken),
        description=in_words(rival),
    )
