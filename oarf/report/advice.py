"""The recommendation at the top of the page, and how far to trust it."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass

from oarf.evaluation.evidence import Estimate, Evidence, LimitCheck
from oarf.evaluation.statistics import CONFIDENCE
from oarf.report.study import RIVAL, RULE, TODAY, Study, same_rules
from oarf.report.words import percent, rule_called, sign_of
from oarf.words import listed


@dataclass(frozen=True)
class Gain:
    over: str
    role: str
    gain: Estimate


@dataclass(frozen=True)
class Advice:
    """``tone`` is good, unsure or bad. ``gains`` and ``limits`` are those of the rule ``about``."""

    verdict: str
    tone: str
    headline: str
    reason: str
    confidence: str
    about: str
    gains: tuple[Gain, ...]
    limits: tuple[LimitCheck, ...]


def advise(study: Study, name: str | None, evidence: Evidence | None) -> Advice:
    """From the ``evidence`` of the rule ``name`` if it has been tested, or else from the study."""
    if name and evidence and evidence.comparisons:
        return _from_test(study, name, evidence)
    rows = [(TODAY, "current")] * study.is_change + [(RIVAL, "textbook")] * study.has_rival
    gains = tuple(Gain(study.policies[row].name, role, study.gain_over(row)) for row, role in rows)
    verdict = "untested" if evidence else "unlearned" if name is None else "compared"
    tone, headline, reason = _first_look(study, verdict, gains)
    confidence = _confidence(study, study.runs, CONFIDENCE)
    if study.has_rival and study.evaluator.is_random:
        confidence += " The textbook rule was picked in a short trial; oarf learn looks harder."
    return Advice(
        verdict, tone, headline, reason, confidence, study.rule.name, gains, study.limits(RULE)
    )


def _from_test(study: Study, name: str, evidence: Evidence) -> Advice:
    by_rival = {
        c.rival: Gain(c.rival, c.role, c.gain if math.isfinite(c.saving.mean) else c.saving)
        for c in reversed(evidence.comparisons)
    }
    gains = tuple(sorted(by_rival.values(), key=lambda gain: gain.role))
    today, against = study.today.name, _against(gains)
    rule, opening = rule_called(name), rule_called(name, opening=True)
    broken = _broken(evidence.limits)
    tone, headline, reason = "good", f"Use {rule}", f"It {against}."
    if evidence.verdict == "infeasible":
        tone, headline = "bad", "No rule that was tried keeps the limits"
        fault = f"breaks {broken}" if broken else "brings the shop to a halt"
        reason = (
            f"{opening} {fault}, and neither today's nor the best textbook rule will do. "
            "Loosen the limit, add capacity, or learn for longer."
        )
    elif evidence.verdict == "keep":
        stays = evidence.recommended == today
        tone = "unsure"
        headline = (
            f"Keep today's rule, {today}"
            if stays
            else f"Use {evidence.recommended}, a textbook rule"
        )
        reason = f"{opening} breaks {broken}." if broken else f"{opening} {against}."
        if not stays and study.is_change:
            own = _against((Gain(today, "current", study.gain_over(TODAY)),))
            reason += f" {evidence.recommended} {own}."
    elif evidence.verdict == "fitted":
        tone, headline = "unsure", f"Use {rule}, for these orders"
    if evidence.verdict in ("better", "fitted") and any(sign_of(g.gain) != "good" for g in gains):
        reason += " Where it is not ahead, the other rule breaks a limit."
    confidence = _confidence(study, evidence.test_runs, evidence.confidence)
    return Advice(
        evidence.verdict, tone, headline, reason, confidence, name, gains, evidence.limits
    )


def _first_look(study: Study, verdict: str, gains: tuple[Gain, ...]) -> tuple[str, str, str]:
    name, today, broken = study.rule.name, study.today.name, _broken(study.limits(RULE))
    found = f"{_against(gains)}{f', but it breaks {broken}' * bool(broken)}."
    opening = rule_called(name, opening=True)
    wins = bool(gains) and not broken and all(sign_of(g.gain) == "good" for g in gains)
    if verdict == "untested":
        reason = f"Learning was stopped, or the rule was edited. On this page's runs it {found}"
        return "unsure", f"{opening} is untested", reason
    if not study.is_change:
        best = (
            "was the best textbook rule in a short trial"
            if same_rules(study.rival, study.today)
            else found[:-1]
        )
        fault = f", but it breaks {broken}" * bool(broken and not gains)
        more = " No rule has been learned yet." * (verdict == "unlearned")
        behind = any(sign_of(g.gain) == "bad" for g in gains)
        headline = (
            f"{study.rival.name} would beat today's rule"
            if behind
            else f"Keep today's rule, {today}"
        )
        return "bad" if broken else "unsure", headline, f"{today} {best}{fault}.{more}"
    if verdict == "unlearned":
        headline = (
            "A textbook rule beats today's" if wins else f"Keep today's rule, {today}, for now"
        )
        return (
            "unsure",
            headline,
            f"No rule has been learned yet. In a short trial, {name} came first. It {found}",
        )
    if wins:
        return "good", f"{opening} comes out ahead", f"It {found}"
    return "unsure", f"{opening} is not the best choice", f"It {found}"


def _broken(limits: tuple[LimitCheck, ...]) -> str:
    names = [check.name or check.statement for check in limits if check.verdict == "fails"]
    return f"the limit{'s' * (len(names) > 1)} {listed(names, 3)}" if names else ""


def _against(gains: tuple[Gain, ...]) -> str:
    """A clause such as ``is 30% better than today's FIFO, and no better than the best …``."""

    def one(item: Gain) -> str:
        rival = f"the best textbook rule, {item.over}"
        if item.role == "current":
            rival = f"today's {item.over}"
        elif ", " in re.sub(r"\(.*?\)", "", item.over):
            rival = "the best combination of textbook rules"
        sign, size = sign_of(item.gain), abs(item.gain.mean)
        word = "better" if sign == "good" else "worse"
        if sign == "unsure":
            return f"{'not clearly' if item.gain.mean > 1e-9 else 'no'} better than {rival}"
        if math.isinf(size):
            return f"{word} than {rival}, as {'that' if sign == 'good' else 'it'} can stall"
        return f"{percent(size)} {word} than {rival}"

    return f"is {', and '.join(map(one, gains)) or 'what the shop uses today'}"


def _confidence(study: Study, runs: int, level: float) -> str:
    if not study.evaluator.is_random:
        return (
            "Nothing in this shop is random, so these figures are exact for its orders and say "
            "nothing of other orders."
        )
    source = ", resampled from the later part of the history," * study.shop.resample
    others = f" The other figures come from {study.runs:,} further runs." * (runs != study.runs)
    return (
        f"The gains come from {runs:,} simulated runs{source} that played no part in choosing the "
        f"rule, with {level:.0%} confidence intervals.{others}"
    )
