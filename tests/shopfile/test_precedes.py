"""Steps in the order that ``oarf:precedes`` gives."""

import pytest

from oarf.sim.errors import OarfError

ROD = ":rod a oarf:Product ; oarf:hasStep :a , :b , :c . " + "".join(
    f":{name} a oarf:Step ; oarf:runsOn :saw ; oarf:takes 1 . " for name in "abc"
)


@pytest.mark.parametrize(
    "links",
    [
        ":c oarf:precedes :a . :a oarf:precedes :b .",
        ":c oarf:precedes :a , :b . :a oarf:precedes :b .",
        ":then a owl:TransitiveProperty ; rdfs:subPropertyOf oarf:precedes . "
        ":c :then :a . :a :then :b .",
        ":after owl:inverseOf oarf:precedes . :b :after :a . :a :after :c .",
        ":c oarf:precedes :a ; oarf:position 5 . :a oarf:precedes :b .",
    ],
)
def test_a_chain_gives_one_route_however_it_is_written(shop, links):
    steps = shop(ROD, links).shop.product["rod"].steps
    assert [(step.name, step.position) for step in steps] == [("c", 1), ("a", 2), ("b", 3)]


def test_a_product_may_skip_a_step_of_the_chain(shop):
    short = ":pin a oarf:Product ; oarf:hasStep :b , :c ."
    pin = shop(ROD, short, ":c oarf:precedes :a . :a oarf:precedes :b .").shop.product["pin"]
    assert [step.name for step in pin.steps] == ["c", "b"]


@pytest.mark.parametrize(
    ("statements", "said"),
    [
        (ROD, "has no place in the route of :rod"),
        (ROD + ":a oarf:precedes :b . :b oarf:precedes :c . :c oarf:precedes :a .", ":a, :b, :c"),
        (":turn oarf:precedes :cut .", ":turn precedes :cut, but has the higher oarf:position"),
        (":cut oarf:precedes :bake .", "no product has both steps"),
    ],
)
def test_an_order_of_steps_that_cannot_be_is_named(shop, statements, said):
    with pytest.raises(OarfError, match=said) as refused:
        _ = shop(statements).shop
    assert refused.value.message.place.line
