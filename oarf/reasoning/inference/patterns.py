"""Regular expressions as XML Schema and XPath define them, which differ from Python's."""

from __future__ import annotations

import re
from functools import lru_cache

from oarf.reasoning.inference.clauses import NotApplicable

_ESCAPE_OR_SET = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]+", re.DOTALL)


@lru_cache(maxsize=256)
def pattern_of(text: str, is_facet: bool = False) -> re.Pattern[str]:
    """Read the pattern of ``swrlb:matches``, or of a facet, in which ^ and $ are plain letters."""
    from elementpath.regex import RegexError, translate_pattern

    # Outside brackets, elementpath leaves \w and \s with the meaning that Python gives them.
    bracketed = _ESCAPE_OR_SET.sub(lambda m: f"[{m[0]}]" if m[0][1] in "wWsS" else m[0], text)
    xpath = not is_facet
    try:
        return re.compile(
            translate_pattern(
                bracketed, 0, "1.1", back_references=xpath, lazy_quantifiers=xpath, anchors=xpath
            )
        )
    except (RegexError, re.error, OverflowError, RecursionError) as error:
        standard = "XML Schema" if is_facet else "XPath"
        raise NotApplicable(f"its pattern cannot be read as one of {standard} ({error})") from error
