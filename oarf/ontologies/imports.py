"""Finds the file that an import names: by Protégé's catalog, or among its neighbours."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import TypeVar
from urllib.parse import unquote, urljoin, urlsplit
from xml.etree import ElementTree

from pyoxigraph import NamedNode

from oarf.files import read_text
from oarf.ontologies.documents import Document
from oarf.ontologies.size_limits import MOST_BYTES, Unreadable
from oarf.ontologies.syntaxes import parse_file
from oarf.ontologies.terms import local_name
from oarf.ontologies.xml_text import read_xml
from oarf.sim.errors import OarfError

CATALOG = "catalog-v001.xml"
_SUFFIXES = {".ttl", ".owl", ".rdf", ".rdfs", ".xml", ".owx", ".ofn", ".omn", ".nt", ".n3"}

AnyPath = TypeVar("AnyPath", bound=PurePath)


def find_import(iri: NamedNode, folder: Path) -> Document | None:
    """Return the imported file. Only the catalog can point outside ``folder``."""
    address = local_file(iri.value, folder.resolve())
    inside = [address] if address and address.resolve().is_relative_to(folder.resolve()) else []
    for path in [*catalogued(iri, folder), *inside]:
        if path.is_file():
            return parse_file(_shortened(path, folder))
    return _neighbour(iri, folder)


def _shortened(path: Path, folder: Path) -> Path:
    """Spell the path as the user spelt the folder, for messages."""
    within = path.is_relative_to(folder.resolve())
    return folder / path.relative_to(folder.resolve()) if within else path


def local_file(address: str, folder: AnyPath) -> AnyPath | None:
    """Return the file at a ``file:`` address, unless it is on another machine than ``folder``.

    Opening a path on a strange server would touch the network.
    """
    parts = urlsplit(address)
    if parts.scheme != "file":
        return None
    host, path = unquote(parts.netloc), unquote(parts.path)
    if re.fullmatch("[A-Za-z]:", host):
        host, path = "", host + path
    if host.lower() in ("", "localhost") and not path.startswith("//"):
        # On Windows the address of C:/shop has a slash before the drive.
        return type(folder)(re.sub(r"^/(?=[A-Za-z]:/)", "", path))
    # Python writes a share as file://server/share, and Java as file:////server/share.
    file = type(folder)("//" + (host + path).lstrip("/"))
    return file if _server(file) and _server(file) == _server(folder) else None


def _server(path: PurePath) -> str:
    return path.drive.split("\\")[2].lower() if path.drive.startswith("\\\\") else ""


def absolute(reference: str, base: str) -> str:
    """Return the address that a catalog means by an address, or by a path in either style."""
    reference = reference.replace("\\", "/")
    if re.match("[A-Za-z]:/", reference):
        return f"file:///{reference}"
    # urljoin would put the server of the base into file:/C:/shop.
    return reference if reference.startswith("file:/") else urljoin(base, reference)


def catalogued(iri: NamedNode, folder: Path) -> list[Path]:
    """Return the local files that the folder's catalog names for an import."""
    if not (catalog := folder / CATALOG).is_file():
        return []
    try:
        root = ElementTree.fromstring(read_xml(read_text(catalog)).text)
    except Unreadable as fault:
        raise fault.in_file(str(catalog)) from fault
    entries = _entries(root, catalog.resolve().as_uri())
    addresses = (to for name, to in entries if name.rstrip("#/") == iri.value.rstrip("#/"))
    return list(filter(None, (local_file(to, folder.resolve()) for to in addresses)))


def _entries(element: ElementTree.Element, base: str) -> Iterator[tuple[str, str]]:
    for group in element.iter():
        within = absolute(group.get("{http://www.w3.org/XML/1998/namespace}base", ""), base)
        for entry in group.iterfind("{*}uri"):
            yield entry.get("name", ""), absolute(entry.get("uri", ""), within)


def _neighbour(iri: NamedNode, folder: Path) -> Document | None:
    """Return the file that declares the IRI, or else the one that is named as the IRI ends."""
    ending = local_name(iri)
    files = [f for f in sorted(folder.iterdir()) if f.suffix.lower() in _SUFFIXES and f.is_file()]
    declaring, faults = [], []
    for file in files:
        if file.name == ending or _mentions(file, iri):
            try:
                document = parse_file(file)
            except OarfError as fault:
                faults.append(fault)
            else:
                declaring += [document] * document.answers_to(iri)
    named = [d for d in declaring if d.path and ending in (d.path.name, d.path.stem)]
    if len(found := named or declaring) > 1:
        names = " and ".join(document.name for document in found)
        raise OarfError(f"{names} each hold {iri}.", f"Keep one there, or name one in {CATALOG}.")
    if found:
        return found[0]
    if folder / ending in files:
        return parse_file(folder / ending)
    if faults:
        raise faults[0]
    return None


def _mentions(file: Path, iri: NamedNode) -> bool:
    if file.name == CATALOG or file.stat().st_size > MOST_BYTES:
        return False
    return iri.value.rstrip("#/").encode() in file.read_bytes()
