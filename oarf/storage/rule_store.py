"""Finds a rule by name: in the rules file, in the shop file, or among the textbook rules."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from oarf.evaluation.evidence import Evidence
from oarf.ontologies.terms import OARF, OWL, Term, local_name
from oarf.reasoning.classes import Classes
from oarf.reasoning.derivation.measures import blaming
from oarf.sim.classes import DefinedClass
from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError, did_you_mean
from oarf.sim.naming import known
from oarf.sim.objective import Objective
from oarf.sim.rule import Policy
from oarf.sim.rule_names import THEN, machine_class, name_of, parts_of
from oarf.sim.textbook import DEFAULTS, TEXTBOOK, parameters_of, textbook
from oarf.storage.evidence_individuals import read_evidence
from oarf.storage.families import edited_rules
from oarf.storage.rule_individuals import BUILT_IN, RuleReader
from oarf.storage.sidecar import Sidecar
from oarf.words import shell_word

_MOST_PLUSES = 4  # in the name of one rule, such as 2PT+WINQ+NPT
_TEXTBOOK_NAMES = {name.lower() for one in TEXTBOOK.values() for name in (one.name, one.term)}


class RuleStore:
    """The rules of one shop.

    ``digests`` yields the fingerprints that a rule may have without being stale, and ``objective``
    gives the classes that a name may put first. Both are worked out only when they are needed.
    """

    def __init__(
        self,
        classes: Classes,
        digests: Callable[[], Iterable[str]],
        objective: Callable[[], Objective],
    ) -> None:
        self.classes, self.ontology = classes, classes.ontology
        self._digests, self._objective = digests, objective
        self.file = Sidecar(classes.ontology, "rules")
        self.stored = self.file.read()
        self.reader = RuleReader(classes, [*filter(None, [self.stored]), self.ontology])

    @property
    def names(self) -> list[str]:
        """The rules and policies of the two files, without revisions and parts of policies."""
        homes = self.reader.homes
        parts = {part for node, graph in homes.items() for part in graph.held(node, OARF.hasRule)}
        replaced = {node for node, graph in homes.items() if graph.held(node, OARF.revision)}
        return sorted({*map(local_name, homes.keys() - parts - replaced)})

    def check(self) -> None:
        """Read every rule, so that a mistake in any is found."""
        self.current()
        for node in self.reader.homes:
            self.reader.policy(node)
        if learned := self._node("learned"):
            self._read(learned)

    def current(self) -> Policy:
        """The shop's ``currentRule``, or first in, first out if it names none."""
        shop = self.classes.names.shop_node
        found = []
        for term in self.ontology.values(shop, OARF.currentRule):
            node = (
                term
                if term in BUILT_IN or term in self.reader.homes
                else self._node(local_name(term))
            )
            if node is None:
                why = self._unknown(local_name(term))
                message = f"the current rule is {self.ontology.show(term)}. {why}"
                raise self.ontology.error(shop, message, OARF.currentRule)
            found.append(self._read(node))
        found.sort(key=lambda policy: policy.rules[0].decides)
        with blaming(self.ontology, shop):
            return _joined(found) if found else textbook(DEFAULTS[Decision.SEQUENCING])

    def policy(self, name: str) -> Policy:
        """The rule of that name, or several joined by commas or plus signs."""
        if self._node(name := name.strip()):
            return self._single(name)
        # Commas within brackets are between parameters.
        listed = re.split(r",(?![^()]*\)|\s*(?i:then)\s)", name)
        return _joined([self._single(one) for part in listed for one in self._split(part)])

    def _split(self, text: str) -> list[str]:
        """The longest names that make up a text, as some names have a plus sign themselves."""
        pieces, found = [piece.strip() for piece in re.split(r"\+(?![^()]*\))", text)], []
        while pieces:
            lengths = range(min(len(pieces), _MOST_PLUSES + 1), 0, -1)
            length = next((n for n in lengths if self._is_known("+".join(pieces[:n]))), 0)
            if not length:
                raise OarfError(self._unknown(pieces[0]))
            found.append("+".join(pieces[:length]))
            del pieces[:length]
        return found

    def _is_known(self, name: str) -> bool:
        bare = parts_of(name).rule
        call = re.fullmatch(r"(?:oarf:)?([^()]*?)\s*(\([^()]*\))?", bare)
        is_own = self._node(name) or self._node(bare)
        return bool(is_own or (call and call[1].lower() in _TEXTBOOK_NAMES))

    def _single(self, name: str) -> Policy:
        if own := self._node(name):
            return self._read(own)
        parts = parts_of(name)
        node = self._node(parts.rule)
        policy = textbook(parts.rule.removeprefix("oarf:")) if node is None else self._read(node)
        if parts.rule == name:
            return policy
        rule, *others = policy.rules
        rule = replace(
            rule,
            first=(*map(self._class, parts.first), *rule.first),
            last=(*map(self._class, parts.last), *rule.last),
            weighted_by=rule.weighted_by if parts.weight is None else self._weight(parts.weight),
        )
        if rule.textbook:
            parameters_of(rule)
        is_textbook = node is None
        return Policy(name_of(rule) if is_textbook else name, (rule, *others))

    def _weight(self, name: str) -> str:
        numbers = [key for key, is_number in self.classes.names.attributes.items() if is_number]
        return name and known(name, "weight", ["OrderWeight", "OrderQuantity", *numbers])

    def _class(self, name: str) -> DefinedClass:
        """A class of the objective or of the shop, a product or a machine."""
        classes, names = self.classes, self.classes.names
        used = {m.applies_to.name: m.applies_to for m in self._objective().measures if m.applies_to}
        if name in used:
            return used[name]
        if name in names.machines.values():
            return machine_class(name)
        terms = [*self.ontology.instances(OWL.Class), *names.products, *names.groups]
        own = {local_name(term): term for term in terms if term not in OARF}
        term = own[known(name, "class", own)]
        if (found := classes.defined(term, "order", "machine")) is None:
            raise OarfError(f"No order or machine can ever be in {name}; name another class.")
        return found

    def _node(self, name: str) -> Term | None:
        """The individual with that local name, prefixed name, IRI or label."""
        # The rules file comes last in ``homes``, and first here.
        homes = [*reversed(self.reader.homes.items())]
        by_name = (
            node
            for node, graph in homes
            if name in (local_name(node), graph.show(node), node.value)
        )
        by_label = (node for node, graph in homes if name in graph.labels(node))
        return next(by_name, None) or next(by_label, None)

    def _unknown(self, name: str) -> str:
        if name == "learned":
            command = f"oarf learn {shell_word(self.ontology.path)}"
            return f"No rule has been learned for this shop yet. Run: {command}"
        own = f" This shop's own: {', '.join(self.names)}." if self.names else ""
        hint = did_you_mean(name, [*self.names, *TEXTBOOK])
        return f"There is no rule {name!r}.{hint}{own} Textbook rules: {', '.join(TEXTBOOK)}."

    def _read(self, node: Term) -> Policy:
        policy = self.reader.policy(node)
        if self._is_stale(node):
            self.ontology.note(
                f"{policy.name} is stale: the shop or its objective has changed since it was "
                "learned. It still runs; learn again to bring it up to date."
            )
        return policy

    def is_stale(self, name: str) -> bool:
        node = self._node(name)
        return node is not None and self._is_stale(node)

    def _is_stale(self, node: Term) -> bool:
        graph = self.reader.homes.get(node)
        if graph is None:
            return False
        # A simpler version, or a part of a policy, is as old as the rule that it belongs to.
        owners = [
            (len(local_name(root)), mark.value)
            for root, mark in graph.pairs(OARF.shopDigest)
            if f"{local_name(node)}-".startswith(f"{local_name(root)}-")
            and (node == root or "-edited-" not in local_name(node).removeprefix(local_name(root)))
        ]
        return bool(owners) and max(owners)[1] not in self._digests()

    def evidence(self, name: str) -> Evidence | None:
        """What testing found. If the rule has been edited since, that no longer speaks for it."""
        if (node := self._node(name)) is None:
            return None
        graph = self.reader.homes[node]
        if (stated := graph.value(node, OARF.hasEvidence)) is None:
            return None
        found = read_evidence(self.reader, graph, stated)
        if node in edited_rules(graph):
            note = f"{name} has been edited since it was tested. Test it with oarf compare."
            untested: dict[str, Any] = {
                "test_runs": 0,
                "objective": None,
                "comparisons": (),
                "limits": (),
            }
            untested |= {"measures": {}, "fault": "", "undecided": (), "side_effects": ()}
            found = replace(found, verdict="untested", notes=(note,), **untested)
        return found


def _joined(policies: list[Policy]) -> Policy:
    names = [policy.name for policy in policies]
    name = (", " if any(THEN in one for one in names) else "+").join(names)
    return Policy(name, tuple(rule for policy in policies for rule in policy.rules))
