"""Shops as people write them, from the file to the verified schedule."""

import csv
import re
import shutil
from pathlib import Path

from tests.support import FORMAT_1
from tests.support.shop_files import PREFIXES

DRILLS = """
:shop a oarf:Shop ; oarf:timeUnit oarf:Hour ; oarf:start "2027-01-04" ;
    oarf:orderFile "orders.csv" ;
    oarf:hasCalendar [ a oarf:Calendar ; oarf:holiday "2027-01-05" ] .
:A a oarf:Machine ; oarf:places 5 . :B a oarf:Machine . :C a oarf:Machine .
:D a oarf:Machine ; oarf:setUpFor "black" ; oarf:hasSetup [ a oarf:Setup ; oarf:takes 2 ] .
:quick a oarf:NegativeBelief ; oarf:about oarf:FlowTime ; oarf:importance oarf:High .
"""


def rows_of(name):
    return list(csv.DictReader(Path(name).read_text("utf-8").splitlines()))


def test_five_drills_a_route_that_comes_back_a_holiday_and_a_changeover(oarf):
    route = [f"long,{n},{machine},5,white,gold" for n, machine in enumerate("ABCBCD")]
    holes = [f"hole{n},1,A,5,white,plain" for n in range(5)]
    header = "order,step,resource,duration,family,tier"
    Path("orders.csv").write_text("\n".join([header, *route, *holes]))
    Path("shop.ttl").write_text(PREFIXES + DRILLS)

    oarf("simulate", "shop.ttl", "--schedule", "plan.csv")

    ends = {row["order"]: float(row["end"]) for row in rows_of("plan.csv")}
    # Five orders are drilled at once and the sixth waits. The long one has 6 × 5 hours of work, a
    # changeover of 2 and Tuesday's 24.
    assert ends == {"long": 56, "hole0": 5, "hole1": 5, "hole2": 5, "hole3": 5, "hole4": 10}
    assert "feasible" in oarf("verify", "shop.ttl", "plan.csv")


def test_a_class_that_asks_for_a_text_which_no_order_has_is_pointed_out(oarf, edit):
    Path("orders.csv").write_text(
        "order,resource,duration,family,tier\na,D,1,black,gold\nb,D,2,red,\n"
    )
    gold = """:tier a owl:DatatypeProperty . :quick oarf:appliesTo :Gold . :Gold a owl:Class ;
        owl:equivalentClass [ a owl:Restriction ; owl:onProperty :tier ; owl:hasValue "Gold" ] ."""
    Path("shop.ttl").write_text(PREFIXES + DRILLS + gold)
    assert "the tier 'Gold', which no order has. Did you mean gold?" in oarf("check", "shop.ttl")

    edit(Path("shop.ttl"), '"Gold"', '"gold"')
    assert "no order has" not in oarf("check", "shop.ttl")


def test_ranking_takes_an_attribute_from_the_product_unless_it_is_drawn(oarf, edit):
    shop = Path(shutil.copy(FORMAT_1 / "schedule" / "shop.ttl", "."))
    rule = """:margin a <http://www.w3.org/2002/07/owl#DatatypeProperty> . :stud :margin 7 .
        :richFirst a oarf:Rule ; oarf:decides oarf:Sequencing ; oarf:hasBranch :all .
        :all a oarf:Branch ; oarf:position 1 ; oarf:hasTerm :rich .
        :rich a oarf:Term ; oarf:about :margin ; oarf:coefficient -1 ."""
    shop.write_text(shop.read_text() + rule)
    Path("now.csv").write_text("order,product\nfirst,pin\nsecond,stud\n")
    words = ("rank", shop, "--now", "now.csv", "--rule", "richFirst")

    assert re.search(r"saw +1 +second +10 +−7", oarf(*words))
    edit(shop, ":margin 7", ':margin "uniform(5, 9)"')
    assert "has no column 'margin'" in oarf(*words, status=1)


def test_a_saved_network_runs_where_one_order_alone_is_eligible(oarf):
    shop = shutil.copy(FORMAT_1 / "schedule" / "shop.ttl", ".")
    shutil.copy(FORMAT_1 / "shop.network.npz", ".")
    Path("one.csv").write_text("order,due,resource,duration\na,9,saw,3\na,9,saw,4\n")

    oarf("simulate", shop, "--rule", "network", "--orders", "one.csv", "--schedule", "plan.csv")

    assert [float(row["end"]) for row in rows_of("plan.csv")] == [3, 7]
    assert "feasible" in oarf("verify", shop, "plan.csv", "--orders", "one.csv")


def test_a_seed_repeats_another_differs_and_both_are_shown(oarf, shop):
    first, again, other = (
        oarf("simulate", shop, "--runs", 1, "--seed", seed, "--json") for seed in (4, 4, 5)
    )
    assert first["objective"] == again["objective"] != other["objective"]
    assert (first["seed"], other["seed"]) == (4, 5)
    assert "seed 4" in oarf("simulate", shop, "--runs", 1, "--seed", 4)


def test_a_table_in_place_of_the_shop_is_sent_to_the_importer(oarf):
    Path("orders.csv").write_text("order,resource,duration\na,saw,1\n")
    assert "oarf import orders.csv" in oarf("simulate", "orders.csv", status=1)


def test_a_misspelt_command_is_pointed_out(oarf):
    assert "Did you mean learn?" in oarf("lern", status=1)


def test_the_shell_completes_commands_and_their_values(finish):
    def offered(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": line.count(" ")}
        return finish(_OARF_COMPLETE="bash_complete", **words).split()

    assert offered("oarf si") == ["plain,simulate"]
    assert offered("oarf init here --example ge") == ["plain,gear-shop"]
