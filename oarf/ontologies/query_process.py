"""Runs one SPARQL query in a process of its own, because the engine cannot be interrupted.

It reads a pickled job from standard input and pickles the outcome to standard output.
"""

from __future__ import annotations

import pickle
import re
import sys
from itertools import islice
from pathlib import Path
from typing import Any

from pyoxigraph import Literal, QueryBoolean, QuerySolutions, RdfFormat, Store


def without_remote_keywords(text: str) -> str:
    """Misspell every SERVICE and FROM, so that a query which uses one fails to parse.

    Inside a name, a string or a comment the misspelling is harmless; as a keyword it is a syntax
    error. The engine's own parser thus finds real uses, with no risk of running one.
    """
    escaped_letter = r"(\\u00|\\U000000)(?:[46][1-9A-Fa-f]|[57][0-9Aa])"
    text = re.sub(escaped_letter, r"\g<1>71", text)
    return re.sub("(?i)(?<=serv)i(?=ce)|(?<=fr)o(?=m)", "q", text)


def outcome(
    text: str, prefixes: dict[str, str], triples: bytes, files: list[Path], most_rows: int
) -> Any:
    """Return the columns and up to ``most_rows`` rows, the query's error, or a file's as text."""
    try:
        Store().query(
            without_remote_keywords(text),
            prefixes={without_remote_keywords(p): iri for p, iri in prefixes.items()},
        )
        store = Store()
        store.load(triples, RdfFormat.N_TRIPLES, lenient=True)
        for path in files:
            try:
                store.load(path=path, format=RdfFormat.TURTLE)
            except SyntaxError as error:
                return f"{path} is damaged: {error.msg}."
        found = store.query(text, prefixes=prefixes)
        if isinstance(found, QueryBoolean):
            return ["answer"], [(Literal(bool(found)),)]
        rows = [tuple(row) for row in islice(found, most_rows)]
        if isinstance(found, QuerySolutions):
            return [variable.value for variable in found.variables], rows
        return ["subject", "predicate", "object"], rows
    except (SyntaxError, RuntimeError, OSError, ValueError) as error:
        return error


def limit_this_process(seconds: float, most_bytes: int) -> None:
    """Bound the memory, and end in time even if the parent was killed."""
    if sys.platform == "linux":
        import resource

        for kind, most in ((resource.RLIMIT_AS, most_bytes), (resource.RLIMIT_CPU, seconds + 5)):
            if resource.getrlimit(kind)[0] == resource.RLIM_INFINITY:
                resource.setrlimit(kind, (int(most), int(most)))


if __name__ == "__main__":
    limits, job = pickle.load(sys.stdin.buffer)
    limit_this_process(*limits)
    pickle.dump(outcome(*job), sys.stdout.buffer)
