"""Makes valid IRIs of names that Protégé takes and strict parsers do not, as ``shop##saw``."""

from __future__ import annotations

import re
from urllib.parse import quote

from oarf.ontologies.size_limits import QUOTED

# Characters that an IRI may not hold. Of several #, the last stays, to keep the local name.
_INVALID = re.compile(r"#(?=.*#)|[ |{}^`]|%(?![0-9A-Fa-f]{2})")
_IN_XML = re.compile(
    r"(?:\s(?:rdf:(?:about|resource|datatype)|\w*IRI|xml:base|xmlns(?::[\w.-]+)?)\s*=\s*[\"']|<IRI>)"
    r"([^\"'<>]*)"
)
_SUSPECT_IN_BRACKETS = re.compile(r"<[^<>\s\"#]*+#[^<>\s\"#]*+#|<https?://[^<>\s\"|{}^`]*+[ |{}^`]")
_IN_BRACKETS = re.compile(
    rf"(?P<iri><[^<>\s\"]*+>|<https?://[^<>\n\";]*+>)|{QUOTED}|'(?:[^'\\\n]|\\.)*+'"
)


def mended_in_xml(text: str) -> str:
    return _IN_XML.sub(lambda found: found[0].removesuffix(found[1]) + mended(found[1]), text)


def mended_in_brackets(text: str) -> str:
    """For Turtle, Functional and Manchester syntax, which write an IRI as ``<...>``."""
    if not _SUSPECT_IN_BRACKETS.search(text):
        return text
    return _IN_BRACKETS.sub(lambda found: mended(found[0]) if found["iri"] else found[0], text)


def mended(iri: str) -> str:
    # A character reference such as &#228; holds a # that is no part of the name.
    return iri if "&#" in iri else _INVALID.sub(lambda found: quote(found[0]), iri)
