"""Runs one SPARQL query in a process of its own, because the engine cannot be interrupted.

It reads a pickled job from standard input and pickles the outcome to standard output.
"""

from __future__ import annotations

import pickle
import re
import sys
from itertools import islice
from typing import Any

from pyoxigraph import Literal, QueryBoolean, QuerySolutions, RdfFormat, Store


def disarmed(text: str) -> str:
    """Return the text with SERVICE and FROM misspelt, wherever they stand.

    In a name, a text or a comment that changes nothing of the grammar. As a keyword it is a
    syntax error. So the engine's own parser decides, and never sees the real word.
    """
    escaped_letter = r"(\\u00|\\U000000)(?:[46][1-9A-Fa-f]|[57][0-9Aa])"
    text = re.sub(escaped_letter, r"\g<1>71", text)
    return re.sub("(?i)(?<=serv)i(?=ce)|(?<=fr)o(?=m)", "q", text)


def outcome(text: str, prefixes: dict[str, str], triples: bytes, most_rows: int) -> Any:
    """Return the columns and up to ``most_rows`` rows, or the error."""
    try:
        Store().query(disarmed(text), prefixes={disarmed(p): iri for p, iri in prefixes.items()})
        store = Store()
        store.load(triples, RdfFormat.N_TRIPLES, lenient=True)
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
