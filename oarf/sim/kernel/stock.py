"""Finished pieces in stock, and the customers who buy them. Each lot keeps its order's slot."""

import math

from oarf.sim.constants import TINY
from oarf.sim.kernel.codes import SALE, STOCKED
from oarf.sim.kernel.costs import accrue_stock, earn
from oarf.sim.kernel.lists import alert_all, link, stock_list, unlink
from oarf.sim.kernel.lots import free_slot
from oarf.sim.kernel.state import State
from oarf.sim.kernel.timers import clear_order_timer, set_order_timer, set_timer


def put_in_stock(s: State, order: int) -> None:
    o, run = s.orders[order], s.run
    product = s.products[o.product]
    accrue_stock(s)
    if s.floor.storage >= 0:
        run.overstock += min(max(run.stock + o.pieces - s.floor.storage, 0), o.pieces)
    run.stock += o.pieces
    product.stock += o.pieces
    o.status = STOCKED
    o.ready = run.now
    link(s, stock_list(s, o.product), order, 0, -1)
    if len(s.uses):
        alert_all(s)
    if product.shelf_life < math.inf:
        set_order_timer(s, order, run.now + product.shelf_life)


def take_pieces(s: State, order: int, pieces: int) -> None:
    o = s.orders[order]
    accrue_stock(s)
    o.pieces -= pieces
    s.run.stock -= pieces
    s.products[o.product].stock -= pieces
    if o.pieces == 0:
        unlink(s, order, 0)
        clear_order_timer(s, order)
        free_slot(s, order)


def _sell(s: State, which: int, wanted: int) -> None:
    product = s.products[which]
    while wanted > 0 and product.stock > 0:
        order = s.entries[s.entries[stock_list(s, which)].next].order
        share, age = 1.0, s.run.now - s.orders[order].ready
        for at in range(product.first_markdown, product.end_markdown):
            if age >= s.markdowns[at].age - TINY:
                share = s.markdowns[at].share
        pieces = min(wanted, s.orders[order].pieces)
        earn(s, pieces * product.price * share)
        take_pieces(s, order, pieces)
        wanted -= pieces
    s.run.lost_sales += wanted


def serve_customer(s: State) -> None:
    first = end = int(s.run.next_sale)
    complete = True
    while end < s.scenario.sales and s.sales[end].customer == s.sales[first].customer:
        complete = complete and s.products[s.sales[end].product].stock >= s.sales[end].pieces
        end += 1
    for at in range(first, end):
        if complete or s.floor.sells_in_part:
            _sell(s, s.sales[at].product, s.sales[at].pieces)
        else:
            s.run.lost_sales += s.sales[at].pieces
    s.run.next_sale = end
    if end < s.scenario.sales:
        set_timer(s, SALE, s.sales[end].time)
