"""Applies clauses until nothing new follows.

Each round looks only at matches that use a triple from the round before (semi-naive evaluation).
A match is a row of terms, which grows by a column for each variable that gets a value.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pyoxigraph import Literal, NamedNode

from oarf.ontologies.graph import Graph
from oarf.ontologies.terms import OWL, Term, Triple, by_value
from oarf.reasoning.inference.clauses import Check, Clause, Condition, Origin, Template
from oarf.reasoning.inference.swrl import Argument, Variable

MOST_INFERRED = 2_000_000
MOST_MATCHES = 20_000_000
# How often a rule may compute yet another value of one property of one individual.
MOST_RECOMPUTED = 50

Row = tuple[Any, ...]
Rows = Iterable[Row]


@dataclass
class Contradiction(Exception):
    derivation: Origin


@dataclass
class NoFixedPoint(Exception):
    """Inference would not end, and was stopped at this clause. ``symptom`` completes "it ..."."""

    clause: Clause
    symptom: str


class Chainer:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.triggers: dict[Any, list[tuple[Clause, Template]]] = defaultdict(list)
        self.matches = 0
        self.inferred = 0
        self.recomputed: Counter[tuple[Term, NamedNode]] = Counter()

    def run(self, clauses: Sequence[Clause]) -> None:
        """Add clauses to those of earlier calls, and reach a fixed point."""
        seen = len(self.graph)
        for clause in clauses:
            for pattern in clause.patterns:
                self.triggers[_key(pattern)].append((clause, pattern))
            if self._rarest(clause):
                self._apply(clause, None, ())
        while news := self.graph.log[seen:]:
            seen += len(news)
            by_key: dict[Any, list[Triple]] = defaultdict(list)
            for triple in news:
                by_key[triple[1]].append(triple)
                if (key := (triple[1], by_value(triple[2]))) in self.triggers:
                    by_key[key].append(triple)
            for key, triples in by_key.items():
                for clause, pattern in self.triggers.get(key, ()):
                    # Where few triples can match at all, it is quicker to start from those.
                    if rarest := self._rarest(clause):
                        self._apply(clause, pattern if len(triples) <= rarest else None, triples)

    def _rarest(self, clause: Clause) -> float:
        """Return the fewest triples that any one pattern matches, if that is known at once."""
        fewest = math.inf
        for pattern in clause.patterns:
            if not isinstance(pattern.value, Variable):
                fewest = min(fewest, len(self.graph.holders(pattern.predicate, pattern.value)))
            elif pattern.predicate not in self.graph.backward:
                return 0
        return fewest

    def _apply(self, clause: Clause, trigger: Template | None, news: Sequence[Triple]) -> None:
        """Conclude from each match in which ``trigger`` is one of the new triples."""
        columns, rows = self._matches(clause, trigger, news)
        head, found = clause.head, {}
        if head is None:
            if (match := next(iter(rows), None)) is not None:
                raise Contradiction(Origin(clause, columns, match))
            return
        subject, value, holders = columns[head.subject], columns[head.value], self.graph.holders
        try:
            for row in rows:
                if row[subject] not in holders(head.predicate, row[value]):
                    found[row[subject], head.predicate, row[value]] = row
                    if self.inferred + len(found) > MOST_INFERRED:
                        raise NoFixedPoint(clause, f"leads to over {MOST_INFERRED:,} new triples")
        except OverflowError as error:
            raise NoFixedPoint(clause, "computes a value that is too large to hold") from error
        for triple, row in found.items():
            if type(triple[0]) is not Literal:
                self.inferred += self.graph.insert(triple, Origin(clause, columns, row))
        if any(isinstance(c, Check) and c.makes and c.arguments[1:] for c in clause.body):
            computed = {triple[:2] for triple in found if type(triple[2]) is Literal}
            self.recomputed.update(computed)
            if any(self.recomputed[each] > MOST_RECOMPUTED for each in computed):
                raise NoFixedPoint(clause, "keeps computing new values from its own results")

    def _matches(
        self, clause: Clause, trigger: Template | None, news: Sequence[Triple]
    ) -> tuple[dict[Argument, int], Rows]:
        parts = [*clause.body, *([clause.head] if clause.head else [])]
        given = dict.fromkeys(a for p in parts for a in p.arguments if not isinstance(a, Variable))
        columns: dict[Argument, int] = {term: column for column, term in enumerate(given)}
        rows: Rows = [tuple(given)]
        waiting = list(clause.body)
        if trigger:
            waiting.remove(trigger)
            rows = self._paired(clause, trigger, columns, rows, lambda: [t[::2] for t in news])
        while waiting:
            condition = min(waiting, key=lambda each: self._cost(each, columns))
            waiting.remove(condition)
            join = self._join if isinstance(condition, Template) else self._check
            rows = join(clause, condition, columns, rows)  # type: ignore[arg-type]
        return columns, rows

    def _cost(self, condition: Condition, known: dict[Argument, int]) -> tuple[int, int]:
        """Rank what to match next: tests, then steps from a known term, then small scans."""
        if isinstance(condition, Check):
            if all(argument in known for argument in condition.arguments):
                return 0, 0
            return (3 if condition.is_ready(known) else 6), 0
        if condition.subject in known:
            return (0 if condition.value in known else 1), 0
        if not isinstance(condition.value, Variable):
            return 4, len(self.graph.holders(condition.predicate, condition.value))
        if condition.value in known:
            return 2, 0
        return (2 if condition.predicate == OWL.sameAs else 5), 0

    def _join(
        self, clause: Clause, step: Template, columns: dict[Argument, int], rows: Rows
    ) -> Rows:
        predicate, held, holders = step.predicate, self.graph.held, self.graph.holders
        s, v = columns.get(step.subject, -1), columns.get(step.value, -1)
        if s >= 0 and v >= 0:
            return (row for row in rows if row[s] in holders(predicate, row[v]))
        if s >= 0:
            columns[step.value] = len(columns)
            return self._extended(clause, rows, lambda row: held(row[s], predicate))
        if v >= 0:
            columns[step.subject] = len(columns)
            return self._extended(clause, rows, lambda row: holders(predicate, row[v]))
        return self._paired(clause, step, columns, rows, lambda: self.graph.all_pairs(predicate))

    def _paired(
        self,
        clause: Clause,
        step: Template,
        columns: dict[Argument, int],
        rows: Rows,
        pairs: Callable[[], Sequence[Row]],
    ) -> Rows:
        """Match a pattern, whose variables are all new, against (subject, value) pairs."""
        subject, value = step.subject, step.value
        found = pairs()
        if subject == value:
            found = [pair for pair in found if pair[0] == pair[1]]
        for end, term in enumerate((subject, value)):
            if not isinstance(term, Variable):
                key = by_value(term)
                found = [pair for pair in found if by_value(pair[end]) == key]
        new = {term: end for end, term in enumerate((subject, value)) if term not in columns}
        columns.update({term: len(columns) + offset for offset, term in enumerate(new)})
        if len(new) < 2:
            found = [tuple([pair[end] for end in new.values()]) for pair in found]
        return (row + pair for row in rows for pair in self._counted(clause, found))

    def _check(
        self, clause: Clause, check: Check, columns: dict[Argument, int], rows: Rows
    ) -> Rows:
        inputs = [columns[argument] for argument in check.arguments if argument in columns]
        if len(inputs) == len(check.arguments) or not (makes := check.makes):
            return (row for row in rows if check.holds(*[row[i] for i in inputs]))
        columns[check.arguments[0]] = len(columns)
        return self._extended(clause, rows, lambda row: makes(*[row[i] for i in inputs]))

    def _extended(self, clause: Clause, rows: Rows, terms: Callable[[Row], Any]) -> Iterator[Row]:
        return ((*row, term) for row in rows for term in self._counted(clause, terms(row)))

    def _counted(self, clause: Clause, options: Sequence[Any]) -> Sequence[Any]:
        self.matches += len(options)
        if self.matches > MOST_MATCHES:
            raise NoFixedPoint(clause, f"needs over {MOST_MATCHES:,} matches")
        return options


def _key(pattern: Template) -> Any:
    """The index key of the triples that can match a pattern: its predicate, and any fixed value."""
    if isinstance(pattern.value, Variable):
        return pattern.predicate
    return pattern.predicate, by_value(pattern.value)
