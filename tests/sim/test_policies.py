from dataclasses import replace

from oarf.sim.rule import Policy
from oarf.sim.textbook import textbook

SPT, EDD, FIFO, LEAST_WORK = (textbook(n).rules[0] for n in ("SPT", "EDD", "FIFO", "LeastWork"))


def at(rule, *machines):
    return replace(rule, machines=machines)


def test_a_rule_for_all_machines_replaces_those_for_chosen_ones():
    below = Policy("today", (FIFO, at(EDD, "saw"), LEAST_WORK))
    assert Policy("new", (SPT,)).over(below) == Policy("new", (SPT, LEAST_WORK))


def test_a_rule_for_chosen_machines_takes_only_those_from_the_rules_below():
    below = Policy("today", (FIFO, at(EDD, "saw", "lathe"), at(SPT, "mill")))
    above = Policy("new", (at(SPT, "saw", "mill"),))
    assert above.over(below).rules == (at(SPT, "saw", "mill"), FIFO, at(EDD, "lathe"))
