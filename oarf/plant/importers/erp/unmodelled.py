"""What an export holds that a shop cannot, and that would change the result."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from oarf.plant.importers.draft import ImportOptions, Notes
from oarf.plant.importers.erp.records import Record, letters_of
from oarf.plant.tables.questions import Question, ask
from oarf.sim.errors import Place

# What ``--ignore`` takes, and what then holds in its place.
FEATURES = {
    "assembly": "components that the plant makes are in stock, and the work on them is left out",
    "dependencies": "an order does only its own steps, one after another",
    "transfer-batches": "an order moves on as a whole",
    "offsets": "material is used at the start of a step, and is ready at its end",
    "purchasing": "bought material is there when it is needed",
    "distribution": "goods are at once wherever they are needed",
    "forecast": "only orders are made",
    "safety-stock": "nothing is made for stock",
    "tools": "a tool is held only during the steps that load it",
    "crew-sizes": "every step takes as much of a pool's member as the largest load on it",
    "by-products": "what an operation yields beside its own item is there when it is needed",
    "setups": "changeovers take no time until you add oarf:hasSetup",
    "buckets": "a resource with capacity per period has no limit",
    "calendars": "a resource keeps its own hours, size and efficiency, or else works all the time",
    "efficiencies": "only the machine's efficiency counts",
    "alternate-routes": "the preferred way is always taken",
    "effective-dates": "what is valid at time 0 stays valid",
    "planning-windows": "orders start at any time, and are not joined",
    "joint-delivery": "each order is delivered on its own",
    "progress": "an order that has begun does all its steps, on any machine that can",
    "variants": "every operation is done for every variant",
    "bom-quantities": "an operation's duration is for one piece",
}


def without_features(options: ImportOptions) -> ImportOptions:
    """The options with the names of features taken out of ``ignore``, which leaves columns."""
    features = {*map(letters_of, FEATURES)}
    return replace(options, ignore=[n for n in options.ignore if letters_of(n) not in features])


@dataclass
class Unmodelled:
    """Collects the first place at which each feature is used."""

    ignored: Collection[str] = ()
    found: dict[str, tuple[Place, str]] = field(default_factory=dict)

    def ignores(self, feature: str) -> bool:
        """Whether the user has chosen to do without a feature, also one that a shop can hold."""
        return letters_of(feature) in map(letters_of, self.ignored)

    def add(self, feature: str, record: Record, name: str, fact: str) -> None:
        self.found.setdefault(feature, (record.place(name), fact))

    def ask_unless_ignored(self, notes: Notes) -> None:
        """Ask about all features at once, except those that the user has chosen to do without."""
        ask(
            Question(
                place,
                f"{fact}. oarf does not model this ({feature.replace('-', ' ')}). To go on as if "
                f"{FEATURES[feature]}, give --ignore {feature}.",
            )
            for feature, (place, fact) in self.found.items()
            if not self.ignores(feature)
        )
        notes.assumed += [
            f"As you asked, {FEATURES[one]}." for one in FEATURES if self.ignores(one)
        ]
