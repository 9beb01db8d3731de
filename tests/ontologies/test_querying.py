import pytest

from oarf.ontologies import querying
from oarf.ontologies.loading import read_text
from oarf.ontologies.querying import query, stored_queries
from oarf.reasoning.inference import infer
from oarf.sim.errors import OarfError

T = "https://example.org/t#"


@pytest.fixture(scope="module")
def shop():
    ontology = read_text(f"""@prefix : <{T}> . @prefix oarf: <https://w3id.org/oarf#> .
:Lathe <http://www.w3.org/2000/01/rdf-schema#subClassOf> oarf:Machine .
:lathe a :Lathe ; :service 0.1234567891234 ; :note "SERVICE from LOAD" .
:oven a oarf:Machine .""")
    infer(ontology)
    return ontology


def test_select_sees_inferences_and_needs_no_prefixes(shop):
    answer = query(shop, "SELECT ?m ?n { ?m a oarf:Machine OPTIONAL { ?m :service ?n } }")

    assert list(answer) == [{"m": f"{T}lathe", "n": 0.1234567891234}, {"m": f"{T}oven", "n": None}]
    assert answer.texts() == [[":lathe", "0.1234567891234"], [":oven", ""]]


def test_ask_construct_and_describe(shop):
    made = query(shop, "CONSTRUCT { ?m :is 1 } { ?m a :Lathe }")

    assert list(query(shop, "ASK { :oven a :Lathe }")) == [{"answer": False}]
    assert made.texts() == [[":lathe", ":is", "1"]]
    assert [":oven", "rdf:type", "oarf:Machine"] in query(shop, "DESCRIBE :oven").texts()


def test_long_decimals_can_be_multiplied(shop):
    (row,) = query(shop, "SELECT (?n * ?n AS ?square) { :lathe :service ?n }")

    assert row["square"] == 0.1234567891234**2


def test_a_file_is_read_as_editors_save_it(shop, tmp_path):
    file = tmp_path / "my query.txt"
    file.write_bytes(b"\xef\xbb\xbfSELECT ?m\r\n{ ?m a oarf:Machine } ORDER BY DESC(?m)\r\n")

    assert query(shop, str(file)).texts() == query(shop, file).texts() == [[":oven"], [":lathe"]]


@pytest.mark.parametrize("name", stored_queries())
def test_each_stored_query_is_described_and_valid(shop, name):
    assert stored_queries()[name][0].isupper()
    assert query(shop, name).columns


@pytest.mark.parametrize(
    "text",
    [
        "SELECT * { SERVICE <URL> { ?s ?p ?o } }",
        "ASK { sErViCe silent <URL> { ?s ?p ?o } }",
        "ASK { ?s ?p 1.SERVICE<URL>{} }",
        "PREFIX u: <URL> ASK { SERVICEu: {} }",
        "PREFIX : <URL> ASK { SERVICE:x {} }",
        "ASK { BIND(<URL> AS ?u) SERVICE ?u {} }",
        "ASK { FILTER(1<2||EXISTS{SERVICE<URL>{}}) }",
        "ASK { BIND('#' AS ?x) SERVICE <URL> {} }",
        "ASK { \\u0053ERVICE <URL> {} }",
        "SELECT * FROM <URL> { ?s ?p ?o }",
        "SELECT * FROM NAMED <URL> { GRAPH ?g { ?s ?p ?o } }",
        "LOAD <URL>",
    ],
)
def test_nothing_reaches_the_network(shop, server, text):
    with pytest.raises(OarfError, match=r"is refused|not valid SPARQL"):
        query(shop, text.replace("URL", server))


def test_the_refused_words_are_fine_in_names_texts_and_comments(shop):
    text = 'SELECT ?from { ?from :service ?load ; :note "SERVICE from LOAD" } # FROM <x>'

    assert query(shop, text).texts() == [[":lathe"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("DELETE WHERE { ?s ?p ?o }", "DELETE is refused"),
        ("SELECT *\n{ ?m a }", "line 2: this is not valid SPARQL"),
        ("SELECT * { ?m a nowhere:Machine }", "prefix is not declared"),
        ("missing.rq", "not SPARQL, a file or a stored query"),
        ("ASK " + "{" * 100_000 + "}" * 100_000, "nested too deeply"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_query_gets_a_message(shop, text, message):
    with pytest.raises(OarfError, match=message):
        query(shop, text)


def test_a_misspelt_term_is_pointed_out(shop):
    assert not query(shop, "SELECT * { ?m a oarf:Machin }")
    assert "Did you mean oarf:Machine?" in str(shop.notes[-1])


def test_a_query_that_would_take_too_long_or_give_too_much_is_stopped(shop, monkeypatch):
    with pytest.raises(OarfError, match=r"stopped after 0\.3 s"):
        query(shop, "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }", seconds=0.3)

    monkeypatch.setattr(querying, "MOST_ROWS", 10)
    with pytest.raises(OarfError, match="over 10 answers"):
        query(shop, "SELECT * { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }")
