import contextlib
import random
from pathlib import Path

import pytest

from oarf.api.starting import VOCABULARY_COPY, init
from oarf.ontologies import syntaxes
from oarf.ontologies.loading import read, read_text
from oarf.ontologies.terms import OARF, OWL, RDF, RDFS, Namespace, local_name
from oarf.reasoning.inference import infer
from oarf.sim.errors import OarfError

T = Namespace("https://example.org/t#")
XML_NAMES = f'xmlns:rdf="{RDF.iri}" xmlns:rdfs="{RDFS.iri}" xmlns:owl="{OWL.iri}"'
DOCTYPE = """<?xml version="1.0"?>
<!DOCTYPE root [ <!ENTITY site "https://example.org/"> <!ENTITY t "&site;t#"> ]>
"""
# In each, :a is a :B, and line 4 says so.
SAMPLES = {
    "turtle": f"# A comment\n@prefix : <{T.iri}> .\n:B a <{OWL.iri}Class> .\n:a a :B .\n",
    "rdfxml": f"""{DOCTYPE}<rdf:RDF {XML_NAMES} xmlns:t="&t;">
<t:B rdf:about="&t;a"/>
</rdf:RDF>""",
    "owlxml": f"""{DOCTYPE}<Ontology xmlns="{OWL.iri}" xml:base="&t;" ontologyIRI="&site;t">
<ClassAssertion><Class IRI="B"/><NamedIndividual IRI="&t;a"/></ClassAssertion>
</Ontology>""",
    "functional": f"""Prefix(:=<{T.iri}>)
Ontology(
SubClassOf(:B owl:Thing)
ClassAssertion(:B :a)
)""",
    "manchester": f"Prefix: : <{T.iri}>\nOntology:\nIndividual: a\n    Types: B\n",
}


def ontology_of(iri, imports=(), statements=""):
    imported = "".join(f" ; owl:imports <{each}>" for each in imports)
    prefixes = f"@prefix : <{T.iri}> . @prefix owl: <{OWL.iri}> . @prefix rdfs: <{RDFS.iri}> ."
    return f"{prefixes}\n<{iri}> a owl:Ontology{imported} .\n{statements}"


def catalog(**entries):
    listed = "".join(f'<uri name="urn:{name}" uri="{to}"/>' for name, to in entries.items())
    namespace = "urn:oasis:names:tc:entity:xmlns:xml:catalog"
    return f'<catalog xmlns="{namespace}"><group xml:base="">{listed}</group></catalog>'


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Writes files, given as ``{name: text}``, into the working folder."""
    (tmp_path / "Größe 2").mkdir()
    monkeypatch.chdir(tmp_path / "Größe 2")

    def write(files):
        for name, text in files.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_bytes(text.encode())

    return write


@pytest.mark.parametrize("syntax", SAMPLES)
def test_a_file_loads_with_any_name_a_byte_order_mark_and_crlf(folder, syntax):
    folder({"my shop.txt": "\ufeff" + SAMPLES[syntax].replace("\n", "\r\n")})

    assert read("my shop.txt").instances(T.B) == [T.a]


@pytest.mark.parametrize(
    ("syntax", "right", "wrong"),
    [
        ("turtle", ":a a :B", ":a a"),
        ("turtle", ":a a :B", ":a a x:B"),
        ("rdfxml", '"&t;a"/>', '"&t;a"></t:C>'),
        ("rdfxml", "&t;a", "\\"),
        ("rdfxml", "&t;a", "&u;a"),
        ("owlxml", '<Class IRI="B"/>', '<Clas IRI="B"/>'),
        ("functional", "(:B :a)", "(:B)"),
        ("functional", "(:B :a)", "(x:B :a)"),
        ("manchester", "Types: B", "Types: B and ("),
    ],
)
def test_a_syntax_error_gives_its_file_and_line(syntax, right, wrong):
    with pytest.raises(OarfError, match=r"^shop\.owl:4: this is not valid"):
        read_text(SAMPLES[syntax].replace(right, wrong).rstrip(), "shop.owl")


@pytest.mark.parametrize("ending", ["", " ;"])
def test_a_forgotten_full_stop_is_traced_to_its_own_line(ending):
    with pytest.raises(OarfError, match=r"text:4: .* Should line 1 end with a full stop"):
        read_text(f"<urn:a> a <urn:A>{ending}\n\n# Next.\n<urn:b> a <urn:B> .")


@pytest.mark.parametrize("syntax", SAMPLES)
def test_a_damaged_file_loads_or_gets_a_message(syntax):
    chance = random.Random(syntax)
    for _ in range(150):
        text = list(SAMPLES[syntax])
        for _ in range(chance.randint(1, 3)):
            text[chance.randrange(len(text))] = chance.choice(["", *'<>()[]:#"&;?\\ \n\0é1'])
        with contextlib.suppress(OarfError):
            assert syntaxes.parse_text("".join(text), "shop.owl").name == "shop.owl"


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b"", "no statements"),
        (b'[ {"@context": "x"} ]', "JSON-LD"),
        (b"<urn:a> <urn:b> <<( <urn:a> <urn:b> 1 )>> .", "not part of OWL"),
    ],
)
def test_what_is_no_ontology_is_refused_by_name(tmp_path, content, problem):
    (tmp_path / "shop.ttl").write_bytes(content)

    with pytest.raises(OarfError, match=problem):
        read(tmp_path / "shop.ttl")


def test_manchester_shorthand_means_what_protege_means():
    ontology = read_text(f"""Prefix: : <{T.iri}>
Ontology:
Class: Heavy
    EquivalentTo: mass some decimal[>= 4]
Individual: gear
    Facts: mass 33.3f, code "?gear 1f"
Individual: shaft
    Facts: mass 5
Rule: mass(?gear, ?m), swrlb:lessThan(?m, 10) -> Light(?gear)""")
    infer(ontology)

    assert ontology.instances(T.Heavy) == [T.gear, T.shaft]
    assert ontology.instances(T.Light) == [T.shaft]
    assert ontology.text(T.gear, T.code) == "?gear 1f"


@pytest.mark.parametrize(
    "axiom",
    [
        "DisjointClasses(:A :B :C) ClassAssertion(:B :a) ClassAssertion(:C :a)",
        """DisjointObjectProperties(:p :q :r)
           ObjectPropertyAssertion(:q :a :b) ObjectPropertyAssertion(:r :a :b)""",
        """DisjointDataProperties(:p :q :r)
           DataPropertyAssertion(:q :a "x") DataPropertyAssertion(:r :a "x")""",
    ],
)
def test_the_last_two_of_three_disjoint_terms_are_disjoint_too(axiom):
    with pytest.raises(OarfError, match="inconsistent"):
        infer(read_text(f"Prefix(:=<{T.iri}>) Ontology({axiom})"))


MACHINES = ontology_of(
    "urn:machines",
    ["urn:shop"],
    f":Cnc rdfs:subClassOf :Lathe . :Lathe rdfs:subClassOf <{OARF.iri}Machine> .",
)


@pytest.mark.parametrize(
    ("iri", "files"),
    [
        ("urn:machines", {"anything.owl": MACHINES, "broken.ttl": "urn:machines ("}),
        ("urn:x", {"lib/m 1.ttl": MACHINES, "catalog-v001.xml": catalog(x="lib/m%201.ttl")}),
        ("urn:x", {"../m.ttl": MACHINES, "catalog-v001.xml": catalog(x="../m.ttl")}),
        ("urn:machines", {"m.ttl": MACHINES, "catalog-v001.xml": catalog(machines="gone.ttl")}),
        ("https://example.org/v2/m.ttl", {"m.ttl": MACHINES}),
        ("lib/m.ttl", {"lib/m.ttl": MACHINES}),
    ],
)
def test_an_import_is_found_offline_and_its_classes_apply(folder, iri, files):
    folder({"shop.ttl": ontology_of("urn:shop", [iri], ":m1 a :Cnc ."), **files})
    ontology = read("shop.ttl")
    infer(ontology)

    assert ontology.instances(OARF.Machine) == [T.m1]
    assert str(ontology.place(T.Cnc)) == f"{next(iter(files))}:3".replace(
        "..", str(Path.cwd().parent)
    )


def test_two_neighbours_that_claim_one_name_are_not_guessed_between(folder):
    shop = ontology_of("urn:shop", ["urn:machines"])
    folder({"shop.ttl": shop, "new.ttl": MACHINES, "old.ttl": MACHINES + " :a a :B ."})

    with pytest.raises(OarfError, match=r"new\.ttl and old\.ttl each hold"):
        read("shop.ttl")


def test_ssn_and_the_vocabulary_need_no_file():
    imports = ["http://www.w3.org/ns/ssn/", "http://www.w3.org/ns/sosa/", "https://w3id.org/oarf"]

    assert read_text(ontology_of("urn:shop", imports)).is_a(OARF.Machine, OWL.Class)


def test_an_axiom_that_strayed_into_the_copy_of_the_vocabulary_is_pointed_out(tmp_path):
    shop = init(tmp_path, "gear-shop")[0]
    assert read(shop).notes == []

    with (tmp_path / VOCABULARY_COPY).open("a", encoding="utf-8") as copy:
        copy.write("<https://example.org/gear-shop#lathe3> a oarf:Machine .")

    assert "Move those axioms to shop.ttl" in read(shop).notes[0].remedy


def test_the_whole_of_ssn_is_read_where_it_lies_and_needs_no_note(folder, shared):
    w3c = {name: (shared / "data/ontologies/w3c" / name) for name in ("ssn.ttl", "sosa.ttl")}
    shop = ontology_of("urn:shop", ["http://www.w3.org/ns/ssn/"], f":m a <{OARF.iri}Machine> .")
    folder({"shop.ttl": shop, **{name: path.read_text("utf-8") for name, path in w3c.items()}})
    ontology = read("shop.ttl")
    infer(ontology)

    assert [document.name for document in ontology.documents[:3]] == ["shop.ttl", *w3c]
    assert ontology.notes == []


def test_a_missing_import_is_named_and_never_fetched(folder, server):
    shop = ontology_of("urn:shop", [server, "urn:x"])
    folder({"shop.ttl": shop, "catalog-v001.xml": catalog(x=server)})

    with pytest.raises(OarfError, match=f"shop.ttl:2: cannot find the import <{server}>") as raised:
        read("shop.ttl")
    assert "<urn:x>" in str(raised.value)


def test_an_import_cannot_reach_a_file_outside_the_folder(folder):
    folder({"shop.ttl": ontology_of("urn:shop", ["../private.ttl"]), "../private.ttl": MACHINES})

    with pytest.raises(OarfError, match="cannot find the import"):
        read("shop.ttl")


@pytest.mark.parametrize("root", [f"rdf:RDF {XML_NAMES}", f'Ontology xmlns="{OWL.iri}"'])
def test_entities_reach_nothing_and_cannot_multiply(folder, server, root):
    folder({"private.txt": "text"})
    bomb = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    for entities in [
        f'<!ENTITY e9 SYSTEM "{server}">',
        f'<!ENTITY e9 SYSTEM "{Path("private.txt").resolve().as_uri()}">',
        f'<!ENTITY % outer SYSTEM "{server}"> %outer;',
        f'<!ENTITY e0 "ha">{bomb}',
        f'{bomb}<!ENTITY e0 "ha">',
    ]:
        with pytest.raises(OarfError, match="the entity"):
            read_text(f"<!DOCTYPE x [{entities}]><{root}>&e9;</{root.split()[0]}>")
    assert read_text(f'<!DOCTYPE x SYSTEM "{server}"><{root}></{root.split()[0]}>').notes == []


def nested(opening, middle, closing):
    return opening * 20_000 + middle + closing * 20_000


@pytest.mark.parametrize(
    "text",
    [
        f"<urn:a> <urn:p> {nested('[ <urn:p> ', '1', ' ]')} .",
        f"<urn:a> <urn:p> {nested('( ', '1', ' )')} .",
        f"<urn:a> <urn:p> {nested('<<( <urn:a> <urn:p> ', '1', ' )>>')} .",
        f"Ontology(SubClassOf(<urn:a> {nested('ObjectComplementOf(', '<urn:b>', ')')}))",
        f"Ontology: Class: <urn:a> SubClassOf: {nested('(', '<urn:b>', ')')}",
        f"Ontology: Class: <urn:a> SubClassOf: {nested('<urn:p> some ', '<urn:b>', '')}",
        f'<Ontology xmlns="{OWL.iri}">{nested("<ObjectComplementOf>", "", "</ObjectComplementOf>")}'
        "</Ontology>",
    ],
    ids=lambda text: text[:50],
)
def test_deep_nesting_is_refused(text):
    with pytest.raises(OarfError, match="nested more than 100 deep"):
        read_text(text)


def test_a_long_list_is_not_deep_but_shared_parts_may_not_multiply():
    ontology = read_text(f"<urn:a> <{T.iri}p> ( {'[ a <urn:b> ] ' * 2_000} ) .")
    assert len(ontology.items(ontology.pairs(T.p)[0][1])) == 2_000

    with pytest.raises(OarfError, match="over 100,000 parts"):
        read_text("".join(f"_:n{n} <urn:p> ( _:n{n + 1} _:n{n + 1} ) ." for n in range(40)))


@pytest.mark.parametrize(("limit", "problem"), [("MOST_BYTES", "MB"), ("MOST_TRIPLES", "triples")])
def test_a_file_past_a_limit_is_refused(folder, monkeypatch, limit, problem):
    folder({"shop.ttl": SAMPLES["turtle"]})
    monkeypatch.setattr(syntaxes, limit, 1)

    with pytest.raises(OarfError, match=problem):
        read("shop.ttl")


def test_a_place_is_the_line_of_the_statement_and_never_a_comment():
    ontology = read_text(
        f"""@prefix : <{T.iri}> .
# :lathe is slow
:lathe2 :feeds :lathe ; :speed 1 .
:lathe a :Machine ;
    :speed "fast" ;
    :feeds :oven .""",
        "shop.ttl",
    )

    assert [str(ontology.place(T.lathe)), str(ontology.place(T.oven))] == [
        "shop.ttl:4",
        "shop.ttl:6",
    ]
    with pytest.raises(OarfError, match=r'shop\.ttl:5: :lathe has :speed "fast", but .* a number'):
        ontology.number(T.lathe, T.speed)


LACKING = {
    "PackML-Example.ttl": "ISA88.owl",
    "model.ttl": "DOLCE-Lite.owl",
    "Core.rdf": "bfo.owl",
    "ProductionPlanning.rdf": "Core.rdf:.*bfo.owl",
    "oeo-shared.omn": "bfo.owl",
    "oeo-tasks.omn": "oeo-shared.omn:.*bfo.owl",
}


def test_other_peoples_ontologies_load_or_name_the_import_that_they_lack(shared):
    files = (shared / "data/ontologies").rglob("*")
    files = [file for file in files if file.suffix in {".ttl", ".owl", ".rdf", ".ofn", ".omn"}]
    assert len(files) >= 12
    for file in files:
        if file.name in LACKING:
            with pytest.raises(OarfError, match=LACKING[file.name]):
                read(file)
        else:
            ontology = read(file)
            infer(ontology)
            assert len(ontology.stated()) > 10
            assert ontology.notes == []


@pytest.mark.parametrize(
    "iri",
    [
        "http://www.daml.org/rules/proposal/swrl.owl",
        "http://www.daml.org/rules/proposal/swrlb.owl",
        "http://www.w3.org/Submission/SWRL/swrl.owl",
        "http://swrl.stanford.edu/ontologies/built-ins/3.3/swrlx.owl",
        "http://www.w3.org/2004/02/skos/core",
        "http://www.w3.org/2006/time#2016",
        "http://qudt.org/2.1/vocab/unit",
    ],
)
def test_an_import_of_a_language_or_of_units_needs_no_file(iri):
    assert len(read_text(f"<urn:x> <{OWL.iri}imports> <{iri}> .").stated()) == 1


@pytest.mark.parametrize(
    "text",
    [
        "@prefix : <http://x/s##> . @prefix oarf: <{oarf}> . :saw a oarf:Machine ; :is '<a#b#c>' .",
        "<http://x/s##saw> a <{oarf}Machine> . ###  <http://x/s##saw>",
        "<http://x/my shop#saw> a <{oarf}Machine> .",
        '<rdf:RDF xmlns:rdf="{rdf}" xmlns:oarf="{oarf}" xmlns="http://x/s##">'
        '<oarf:Machine rdf:about="http://x/s##saw"><is>1</is></oarf:Machine></rdf:RDF>',
        "Prefix(:=<http://x/s##>) Ontology(<http://x/s#> ClassAssertion(<{oarf}Machine> :saw))",
        "Prefix: : <http://x/s##> Ontology: <http://x/s#> Individual: :saw Types: <{oarf}Machine>",
        '<Ontology xmlns="{owl}" xml:base="http://x/s#" ontologyIRI="http://x/s#"><ClassAssertion>'
        '<Class IRI="{oarf}Machine"/><NamedIndividual IRI="#saw"/></ClassAssertion></Ontology>',
    ],
)
def test_a_name_that_protege_takes_is_read_though_it_is_no_valid_iri(text):
    ontology = read_text(text.format(oarf=OARF.iri, rdf=RDF.iri, owl=OWL.iri))
    assert [*map(local_name, ontology.instances(OARF.Machine))] == ["saw"]
    assert {v.value for _, p, v in ontology.stated() if local_name(p) == "is"} <= {"1", "<a#b#c>"}
