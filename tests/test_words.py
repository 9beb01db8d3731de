from oarf.words import counted, listed, spreadsheet_safe


def test_counts_and_lists_read_as_english():
    assert [counted(n, "order") for n in (0, 1, 1200)] == ["0 orders", "1 order", "1,200 orders"]
    assert [listed("abcde"[:n], most=2) for n in range(1, 5)] == [
        "a",
        "a and b",
        "a, b and c",
        "a, b and 2 more",
    ]


def test_only_text_that_starts_like_a_formula_is_marked():
    cells = ["=1+1", "\t=1", "-x", -1.5, "a=b", None]
    assert [*map(spreadsheet_safe, cells)] == ["'=1+1", "'\t=1", "'-x", -1.5, "a=b", None]
