"""A shop as the user's own files describe it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oarf.sim.errors import OarfError

if TYPE_CHECKING:
    from oarf.ontologies.documents import Document
    from oarf.ontologies.ontology import Ontology
    from oarf.plant.tables import TableOptions
    from oarf.reasoning.classes import Classes
    from oarf.sim.shop import Shop


class Model:
    """Each part is read when it is first needed, and never changes. Nothing here writes a file.

    ``orders`` is a table that replaces the shop's orders, and ``options`` says how to read that
    table, or else the shop's own.
    """

    def __init__(
        self,
        path: Path,
        orders: Path | None = None,
        options: Mapping[str, Any] | None = None,
        *,
        stated: Ontology | None = None,
        has_additions: bool = False,
    ) -> None:
        self.path, self.orders = path, orders
        self.options = {name: value for name, value in (options or {}).items() if value}
        self._stated, self.has_additions = stated, has_additions

    def with_orders(self, orders: Path | None, options: Mapping[str, Any]) -> Model:
        return Model(
            self.path, orders, options, stated=self.stated, has_additions=self.has_additions
        )

    def with_changes(self, path: Path) -> Model:
        """The model with a file of Turtle added, whose values replace those that must be single."""
        from oarf.files import read_text
        from oarf.ontologies.ontology import Ontology
        from oarf.ontologies.terms import OARF
        from oarf.shopfile.validation.shapes import single_valued

        added, single = self._parsed(read_text(path), str(path), path), single_valued()
        changed = {(s, p) for s, p, _ in added.triples if p in single or p == OARF.currentRule}
        documents = [
            replace(one, triples=[triple for triple in one.triples if triple[:2] not in changed])
            for one in self.ontology.documents
        ]
        stated = Ontology([*sorted(documents, key=lambda one: not one.built_in), added])
        stated.notes = self.ontology.notes
        return Model(self.path, self.orders, self.options, stated=stated, has_additions=True)

    def _parsed(self, turtle: str, name: str, path: Path | None = None) -> Document:
        from oarf.ontologies.syntaxes import parse_text

        known = {"": self.ontology.namespace.iri, **self.ontology.prefixes}
        prefixes = "".join(f"@prefix {name}: <{iri}> . " for name, iri in known.items())
        return parse_text(prefixes + turtle, name, path)

    def with_statements(self, turtle: str) -> Model:
        """The model with more statements, which may use the shop's prefixes."""
        stated = self.ontology.copy()
        stated.include(self._parsed(turtle, "the added statements"))
        return Model(self.path, self.orders, self.options, stated=stated, has_additions=True)

    @cached_property
    def stated(self) -> Ontology:
        """The same graph as ``ontology``, for callers that need nothing inferred in it."""
        from oarf.ontologies.loading import read

        return read(self.path) if self._stated is None else self._stated

    @cached_property
    def ontology(self) -> Ontology:
        from oarf.reasoning.inference import infer

        infer(self.stated)
        return self.stated

    @cached_property
    def _valid(self) -> Ontology:
        from oarf.shopfile.validation import validate

        validate(self.ontology)
        return self.ontology

    @cached_property
    def _own_shop(self) -> Shop:
        return self._read_shop(None, self.options if self.orders is None else {})

    @cached_property
    def shop(self) -> Shop:
        return self._own_shop if self.orders is None else self._read_shop(self.orders, self.options)

    def _read_shop(self, orders: Path | None, options: Mapping[str, Any]) -> Shop:
        from oarf.reasoning.classes import Classes, with_own_properties
        from oarf.reasoning.derivation.hard_rules import hard_rules
        from oarf.reasoning.names import Names
        from oarf.shopfile.floor import read_shop

        shop = with_own_properties(self.ontology, read_shop(self._valid, orders, **options))
        rules = hard_rules(Classes(Names(self.ontology, shop)))
        return replace(shop, hard_rules=rules) if rules else shop

    @cached_property
    def is_domain(self) -> bool:
        """Whether the file describes something other than a shop."""
        from oarf.reasoning.domain import is_domain

        return is_domain(self.ontology)

    def table_options(self, **options: Any) -> TableOptions:
        """How a table is read: by these options, and else as the shop's own were imported."""
        from oarf.shopfile.floor.tables import table_options

        return table_options(self.ontology, **options)

    @cached_property
    def classes(self) -> Classes:
        """The classes, over the shop's own orders so that any table gets the same scales."""
        from oarf.reasoning.classes import Classes
        from oarf.reasoning.derivation.beliefs import read_beliefs
        from oarf.reasoning.domain import Domain
        from oarf.reasoning.names import Names
        from oarf.sim.shop_statistics import shop_statistics

        if self.is_domain:
            classes = Classes(Names(self._valid, Domain(self.path.stem, ())))
            classes.own.usable()
            return classes
        if self.orders is not None:
            try:
                shop_statistics(self._own_shop)
                read_beliefs(own := Classes(Names(self.ontology, self._own_shop)))
                return own
            except OarfError:
                # The shop has no orders of its own, or lacks a column that a class needs.
                pass
        return Classes(Names(self.ontology, self.shop))

    @cached_property
    def history_file(self) -> Path | None:
        from oarf.ontologies.terms import OARF

        for shop in self.ontology.instances(OARF.Shop):
            if name := self.ontology.text(shop, OARF.historyFile):
                (value,) = self.ontology.held(shop, OARF.historyFile)
                path = self.ontology.file_named((shop, OARF.historyFile, value))
                if not path.is_file():
                    raise self.ontology.error(
                        shop,
                        f"has the oarf:historyFile {name!r}, but there is no file {path}. Put it "
                        "there, or remove the line.",
                        OARF.historyFile,
                    )
                return path
        return None

    @cached_property
    def logged_period(self) -> tuple[float, float] | None:
        """From the first to the last report of the history, if the shop runs its orders."""
        if self.orders is not None or self.shop.orders is None or self.history_file is None:
            return None
        from oarf.plant.history.logged import logged_period

        return logged_period(self.history_file, self.shop)
