"""Answers SPARQL queries. A query can read the ontology, and nothing else."""

from __future__ import annotations

import pickle
import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pyoxigraph import Literal

from oarf.files import read_text
from oarf.ontologies import query_process
from oarf.ontologies.ontology import Ontology
from oarf.ontologies.size_limits import QUOTED
from oarf.ontologies.terms import OARF, XSD, Term, as_number, as_truth, local_name
from oarf.sim.errors import Message, OarfError, did_you_mean
from oarf.sim.naming import known

STORED = Path(__file__).with_name("queries")
SECONDS = 30.0
MOST_ROWS = 1_000_000
MOST_MEMORY = 2 * 2**30
LONGEST_QUERY = 1_000_000

_OUTSIDE = "SERVICE|FROM|LOAD"
_UPDATES = "INSERT|DELETE|CLEAR|DROP|CREATE|COPY|MOVE|ADD|WITH"


@dataclass(frozen=True)
class Answer(Sequence[dict[str, Any]]):
    """A list of rows, each a dict of plain values: numbers, booleans, texts, IRIs or None.

    ``terms`` holds the same rows as RDF terms. ASK gives the one column ``answer``; CONSTRUCT
    and DESCRIBE give ``subject``, ``predicate`` and ``object``.
    """

    columns: tuple[str, ...]
    terms: list[tuple[Term | None, ...]] = field(repr=False)
    show: Callable[[Term], str] = str

    def __len__(self) -> int:
        return len(self.terms)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(self)[index]
        return dict(zip(self.columns, map(_plain, self.terms[index]), strict=True))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return repr(list(self))

    def where(self, wanted: Mapping[str, str]) -> Answer:
        """Keep the rows that have a text, a prefixed name or a local name in each such column."""
        rows = self.terms
        for column, value in wanted.items():
            at = self.columns.index(known(column.lstrip("?"), "column", self.columns))
            rows = [
                row for row in rows if (term := row[at]) and str(value) in self._spellings(term)
            ]
        return replace(self, terms=rows)

    def _spellings(self, term: Term) -> tuple[str, ...]:
        is_text = isinstance(term, Literal)
        return (term.value,) if is_text else (term.value, self.show(term), local_name(term))

    def texts(self) -> list[list[str]]:
        """Return the rows as people read them, with prefixed names."""
        return [[self._text(term) if term else "" for term in row] for row in self.terms]

    def _text(self, term: Term) -> str:
        text = term.value if isinstance(term, Literal) else self.show(term)
        # Control characters in a user's text would be obeyed by the terminal.
        return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


def _plain(term: Term | None) -> Any:
    if term is None:
        return None
    return next((v for v in (as_number(term), as_truth(term)) if v is not None), term.value)


def stored_queries() -> dict[str, str]:
    """Return each stored query's name, with the comment on its first line."""
    files = sorted(STORED.glob("*.rq"))
    return {file.stem: file.read_text("utf-8").partition("\n")[0].lstrip("# ") for file in files}


def stored_answer() -> Answer:
    """Return the list of stored queries as an answer."""
    return Answer(
        ("query", "shows"), [tuple(map(Literal, row)) for row in stored_queries().items()]
    )


def query(
    ontology: Ontology, source: str | Path, seconds: float = SECONDS, files: Sequence[Path] = ()
) -> Answer:
    """Answer SPARQL text, the query in a file, or a stored query.

    ``files`` of Turtle are queried too, as they stand.
    """
    if not 0 < seconds <= 86_400:
        raise OarfError(f"A query may take between 0 and 86,400 seconds, not {seconds}.")
    text, name = _text_of(source)
    if len(text) > LONGEST_QUERY:
        raise OarfError(f"{name} has over {LONGEST_QUERY:,} characters.")
    unquoted = re.sub(rf"{QUOTED}|'(?:[^'\\\n]|\\.)*+'", " ", text)
    found = _run(ontology, text, name, seconds, files)
    if isinstance(found, str):
        raise OarfError(found, "Write the file again.")
    if isinstance(found, Exception):
        raise _refusal(found, text, unquoted, name)
    columns, rows = found
    if len(rows) > MOST_ROWS:
        raise OarfError(f"{name} has over {MOST_ROWS:,} answers.", "Add a LIMIT.")
    _note_unknown_terms(ontology, unquoted)
    if not re.search(r"(?i)\bORDER\s+BY\b", unquoted):
        rows.sort(key=lambda row: tuple(map(str, row)))
    return Answer(tuple(columns), rows, ontology.show)


def _text_of(source: str | Path) -> tuple[str, str]:
    """Return the query, and what to call it in a message."""
    stored = stored_queries()
    if isinstance(source, str) and source in stored:
        source = STORED / f"{source}.rq"
    words = str(source)
    if not re.search(r"[{\n]", words) and len(words) < 255 and Path(words).is_file():
        return read_text(Path(words)), words
    if isinstance(source, Path) or not re.search(r"[{\s]", words) or words.endswith(".rq"):
        problem = f"{words!r} is not SPARQL, a file or a stored query.{did_you_mean(words, stored)}"
        raise OarfError(f"{problem} The stored queries are {', '.join(stored)}.")
    return words, "the query"


def _run(ontology: Ontology, text: str, name: str, seconds: float, files: Sequence[Path]) -> Any:
    triples = "".join(f"{s} {p} {_for_arithmetic(o)} .\n" for s, p, o in ontology).encode()
    prefixes = {"": ontology.namespace.iri, **ontology.prefixes}
    job = pickle.dumps(((seconds, MOST_MEMORY), (text, prefixes, triples, [*files], MOST_ROWS + 1)))
    command = [sys.executable, "-P", query_process.__file__]
    try:
        ended = subprocess.run(command, input=job, capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        problem = f"was stopped after {seconds:g} s. Narrow it, or allow more with --seconds."
        raise OarfError(f"{name} {problem}") from None
    if ended.returncode:
        memory = f"{MOST_MEMORY // 2**30} GB of memory"
        raise OarfError(f"{name} is nested too deeply, or needs over {memory}. Simplify it.")
    return pickle.loads(ended.stdout)


def _for_arithmetic(term: Term) -> Term:
    """The engine gives no result for a product of decimals that needs over 18 places."""
    is_decimal = isinstance(term, Literal) and term.datatype == XSD.decimal
    is_long = is_decimal and len(term.value.partition(".")[2]) > 6
    return Literal(term.value, datatype=XSD.double) if is_long else term


def _refusal(error: Exception, text: str, unquoted: str, name: str) -> OarfError:
    def keyword(words: str) -> re.Match[str] | None:
        return re.search(rf"(?i)(?<![\w:?$-])({words})(?![\w:-])", unquoted)

    if outside := keyword(_OUTSIDE):
        return OarfError(f"{outside[1].upper()} is refused: a query reads only the shop's files.")
    if update := keyword(_UPDATES):
        return OarfError(f"{update[1].upper()} is refused: a query cannot change anything.")
    if not (position := re.search(r"error at (\d+):(\d+)", str(error))):
        return OarfError(f"{name} cannot be answered: {error}")
    line, column = map(int, position.groups())
    cause = "A prefix is not declared." if "Prefix not found" in str(error) else ""
    shown = [*text.split("\n"), ""][line - 1][max(0, column - 60) : column + 20]
    pointer = " " * min(column - 1, 59) + "^"
    problem = f"this is not valid SPARQL, at or before column {column}. {cause}".rstrip()
    excerpt = (Message(shown), Message(pointer))
    return OarfError(Message(f"{name}, line {line}: {problem}", details=excerpt))


def _note_unknown_terms(ontology: Ontology, unquoted: str) -> None:
    """A misspelt term matches nothing, which looks like an answer."""
    for name in sorted(set(re.findall(r"(?<![\w-])oarf:(\w+)", unquoted))):
        if OARF[name] not in ontology.forward:
            terms = (f"oarf:{local_name(term)}" for term in ontology.forward if term in OARF)
            hint = did_you_mean(f"oarf:{name}", terms)
            ontology.note(f"oarf:{name} is not in the vocabulary, so it matches nothing.", hint)
