"""Works a printed card or short rule as a foreman would, from the page's text alone."""

import html
import math
import re

MINUTES_IN = {"": 1, "min": 1, "h": 60, "days": 1440}
# What a foreman looks up to answer each question, or to break each kind of tie.
LOOKS_UP = {
    "How long does the step take?": "Duration",
    "What is the order's weight?": "OrderWeight",
    "the earliest due date": "TimeUntilDue",
    "the shortest step": "Duration",
    "the earliest due date of the step": "StepDueDate",
}


def plain(markup):
    return html.unescape(re.sub(r"<[^>]*>", "", markup)).replace("−", "-").strip()


def in_band(words, value):
    if words in ("no", "yes"):
        return bool(value) == (words == "yes")
    if whole := re.fullmatch(r"(?:(up|\d+) to )?(\d+)", words):
        return int((whole[1] or whole[2]).replace("up", "0")) <= value <= int(whole[2])
    pattern = r"(?:(\S+) to )?(?:under (\S+)|([-\d.]+)) ?(min|h|days)?( or more)?"
    low, high, least, unit, _ = re.fullmatch(pattern, words).groups("")
    size = MINUTES_IN[unit]
    return float(low or least or "-inf") * size <= value < float(high or "inf") * size


def card_of(page):
    """A function from a candidate's facts to what it is ranked by."""
    questions = []
    for about, item in re.findall(r'<li data-about="(\w+)">(.*?)</li>', page, re.DOTALL):
        assert LOOKS_UP.get(plain(re.search("<p>(.*)</p>", item)[1]), about) == about
        words, points = (
            map(plain, re.findall(f"<{tag}>(.*?)</{tag}>", item)) for tag in ("th", "td")
        )
        questions.append((about, [*zip(words, map(int, points), strict=True)]))
    tie = re.search(r"A tie goes to (.*?)[,.]", page)[1]

    def rank(facts):
        total = 0
        for about, bands in questions:
            (points,) = (points for words, points in bands if in_band(words, facts[about]))
            total += points
        if tie == "the first in line":
            return total, 0
        return total, facts[LOOKS_UP.get(tie, tie.split()[-1])] * (-1 if "highest" in tie else 1)

    return rank


def formula_of(page):
    def line(kind):
        found = re.search(f'<p class="{kind}">(.*?)</p>', page, re.DOTALL)
        text = plain(found[1]).replace("^", "**") if found else "1"
        return re.sub(r"\[(.*?)\]⁺", r"max(\1, 0)", text).replace("×", "*").replace("÷", "/")

    text = f"({line('above')}) / ({line('below')}) * ({line('sum')})"
    return lambda facts: float(f"{eval(text, {'exp': math.exp}, facts):.12g}")


def pick(page, queue):
    """``queue`` holds each candidate's facts, in the order in which they joined."""
    rank = card_of(page) if "fewest points" in page else formula_of(page)
    return min(range(len(queue)), key=lambda at: rank(queue[at]))


def longest_wait(page):
    found = re.search(r"get here within (\S+) minutes", page)
    return float(found[1]) if found else 0.0
