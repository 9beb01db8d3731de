"""The words that headers are made of, and what each one means.

A header is understood from its words, so ``Est_Setup_Hrs``, ``Planned set-up time`` and
``Soll-Rüstzeit`` need no entries of their own.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

UNKNOWN = "unknown"
# What a column is about. In "Job part" and "Part job", the last one counts.
THINGS = ("order", "lot", "step", "activity", "resource", "product", "sale", "party")

# Each key lists the meanings of its words. Phrases are written without their spaces.
_WORDS = {
    "order": "order orders ord job jobs wo mo workorder productionorder prodorder shoporder "
    "manufacturingorder worksorder case auftrag auftrage fertigungsauftrag fauf ordre commande "
    "ordredefabrication orden ordine commessa aufnr",
    "lot": "lot batch los charge lote",
    "step": "step steps op ops opr oper operation operations vorgang vrg vorg avo arbeitsfolge "
    "schritt phase etape operacion operazione fase stage",
    "step sequence": "vornr",
    "sequence": "seq sequence position pos folge reihenfolge rang secuencia",
    "activity": "activity task process arbeitsgang tatigkeit tache actividad",
    "activity name": "ltxa1",
    "resource": "machine machines mach mc workcenter workcentre workcenters workcentres workctr "
    "wrkctr workcntr wkctr wc machinecenter machinecentre workstation workplace station resource "
    "resources res equipment asset maschine maschinen arbeitsplatz arbplatz arbpl ressource poste "
    "postes postedetravail postedecharge centredecharge centredetravail maquina macchina recurso "
    "centrodetrabajo centrodilavoro",
    "product": "product products item items part parts material article sku artikel produkt teil "
    "produit producto articulo articolo prodotto matnr",
    "sale": "sale sales sold transaction receipt ticket invoice till verkauf verkauft vente vendu "
    "vendue venta",
    "party": "customer cust client vendor supplier employee worker operator kunde kunden lieferant "
    "mitarbeiter fournisseur cliente",
    "number": "no nr num number nbr id code key ref reference n nummer numero codigo",
    "name": "name desc descr description text shorttext bezeichnung kurztext benennung libelle "
    "designation nom nombre descripcion",
    "group": "group grp gruppe groupe",
    "other": "alt alternate alternative alternatives backup secondary ausweich alternativ",
    "time": "time times zeit temps tps tiempo tempo",
    "length": "duration dur dauer duree duracion durata elapsed span",
    "date": "date dt datum fecha data",
    "date time": "datetime timestamp ts stamp zeitpunkt zeitstempel horodatage",
    "clock": "timeofday uhrzeit hora",
    "setup": "setup set su changeover makeready prep preparation rust rusten einricht einrichten "
    "reglage preparacion attrezzaggio",
    "setup time": "tr vgw01",
    "run": "run running processing proc machining cutting bearbeitung bearbeiten lauf ausfuhrung "
    "usinage execution operatoire ejecucion mecanizado lavorazione",
    "run time": "vgw02",
    "teardown": "teardown cleanup cleaning unload abrust abrusten reinigung nettoyage demontage",
    "wait": "wait cool cooling dry drying cure curing liege abkuhl trocknung sechage "
    "refroidissement",
    "queue": "queue waiting lag delay hold buffer offset warte puffer attente espera",
    "move": "move transfer transport transit travel ubergang transfert",
    "lead": "lead throughput durchlauf",
    "labour": "labor labour man crew personal personen lohn mod maindoeuvre",
    "labour time": "vgw03",
    "each": "each ea piece pc cycle takt zyklus stuck unitaire unitario ciclo",
    "each time": "te",
    "rate": "rate speed output cadence leistung ausbringung",
    "standard": "std standard norm vorgabe vorgabewert gamme",
    "quantity": "qty quantity quantities quant qnty pieces pcs units count menge anzahl stuckzahl "
    "stk qte quantite cantidad quantita gamng mgvrg inputquantity inputqty",
    "batch": "batchsize batchqty batchquantity loadsize chargengrosse",
    "lot quantity": "lotsize losgrosse tailledelot tailledulot",
    "daily": "daily taglich",
    "base quantity": "bmsch processqty processquantity",
    "base": "base basis per cavities cavity kavitaten",
    "planned": "plan planned est estimate estimated expected sched scheduled target budget "
    "budgeted soll geplant geplante geplanter prevu prevue planifie planifiee alloue previsto",
    "actual": "act actual real ist reel reelle",
    "remaining": "remaining rem left balance open outstanding rest offen offene restant restante",
    "done": "confirmed produced good yield posted reported ruckgemeldet gut realise realisee",
    "scrap": "scrap scrapped reject rejected rework ausschuss rebut",
    "total": "total tot sum overall gesamt totale",
    "start": "start starting started begin beginning from beginn anfang von debut inicio inizio "
    "clockin",
    "actual start date": "isdd",
    "actual start time": "isdz",
    "actual end date": "iedd",
    "actual end time": "iedz",
    "end": "end ending ended finish finished complete completed completion comp stop until to "
    "ende bis fertig fertigstellung fin fine clockout",
    "due": "due deadline promise promised need needed delivery deliver ship shipment commit "
    "committed liefer lieferung fallig falligkeit wunsch bedarf echeance livraison delai besoin "
    "limite entrega consegna scadenza",
    "required": "req reqd required requested request demandee souhaitee",
    "due date": "gltrp",
    "date term": "termin",
    "release": "release released rel arrival arrive arrived available avail ready freigabe "
    "freigegeben eingang lancement lancee disponibilite liberacion rilascio",
    "release date": "gstrp",
    "created": "created creation entered entry ordered received erfasst angelegt erstellt",
    "changed": "modified changed updated printed exported geandert anderung modification",
    "earliest": "earliest fruhester fruheste fruhestes auplustot",
    "basic": "basic bas bsc eck",
    "latest": "latest spatester spateste spatestes auplustard",
    "weight": "weight wt gewicht poids peso",
    "priority": "priority prio importance penalty tardiness prioritat priorite gewichtung",
    "status": "status state statut etat zustand estado systemstatus",
    "parent": "parent superior toplevel toplvl master nextassembly nexthigher subjob child feeds "
    "usedin usedon goesinto partof componentof asm subassembly assemblyseq "
    "ubergeordnet ubergeordneter ubergeordnete ober leit kopf pere padre maufnr",
    "after": "after predecessor predecessors pred preds successor successors succ previous prev "
    "next depends dependency dependencies prerequisite prerequisites blockedby waitsfor follows "
    "precedes precedence vorganger nachfolger predecesseur predecesseurs successeur anteriorite",
    "version": "version revision rev variant variante suffix split groupcounter plnal",
    "capacity": "capacity capacities cap places slots parallel concurrent kapazitat capacite "
    "capacidad",
    "shifts": "shifts schichten equipes turnos",
    "efficiency": "efficiency eff oee performance wirkungsgrad zeitgrad nutzungsgrad rendement "
    "efficacite",
    "overlap": "overlap sendahead weitergabe uberlappung chevauchement",
    "money": "price cost costs amount value revenue margin burden usd eur gbp preis kosten wert "
    "prix cout montant",
    "unit": "unit uom um meas measure format method einheit unite unidad",
    "": "the of for at on by in a de du des d la le l di del der am work prod production "
    "manufacturing mfg make shop fertigung fabrication routing route header head dtl detail "
    "primary main default eligible allowed possible utc local tomanufacture",
}
_MEANINGS = {word: tuple(key.split()) for key, words in _WORDS.items() for word in words.split()}
_LONGEST_PHRASE = 4
_SHORT_PARTS = ("no", "nr", "id", "dt", "op", "wo", "wc")


def words_of(header: str) -> list[str]:
    """Split a header into lower-case words without accents: ``Work Order  Qty``, ``dueDate``."""
    apart = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header.replace("#", " no "))
    letters = (c for c in unicodedata.normalize("NFKD", apart) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", "".join(letters).casefold())


@lru_cache(maxsize=4096)
def key_of(header: str) -> str:
    """What is left of a header without its case, spaces, punctuation and way to say "number"."""
    return re.sub(r"(?<=.)(number|num|nr|id)$", "no", "".join(words_of(header)))


def meanings_of(words: Sequence[str]) -> list[str]:
    """What the words mean, in their order. A word that means nothing here gives ``UNKNOWN``."""
    meanings: list[str] = []
    at = 0
    while at < len(words):
        lengths = range(min(_LONGEST_PHRASE, len(words) - at), 1, -1)
        length = next((n for n in lengths if "".join(words[at : at + n]) in _MEANINGS), 1)
        meanings += _meanings("".join(words[at : at + length]))
        at += length
    return meanings


def _meanings(word: str) -> tuple[str, ...]:
    for spelling in (word, re.sub("(?<=[aou])e", "", word)):  # Ruestzeit is Rüstzeit
        if spelling in _MEANINGS:
            return _MEANINGS[spelling]
        if (parts := _compound(spelling[:40])) is not None:
            return parts
    return (UNKNOWN,)


@lru_cache(maxsize=4096)
def _compound(word: str) -> tuple[str, ...] | None:
    """Split ``auftragsmenge`` or ``duedate`` into known words, the longest first."""
    if not word:
        return ()
    for cut in range(len(word), 1, -1):
        head, rest = word[:cut], word[cut:]
        if head in _MEANINGS and (cut > 2 or head in _SHORT_PARTS):
            for tail in (rest, *[rest[1:]] * (len(rest) > 3 and rest[0] in "sne")):
                if (others := _compound(tail)) is not None:
                    return (*_MEANINGS[head], *others)
    return None
