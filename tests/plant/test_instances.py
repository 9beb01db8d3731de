import csv
import random

import pytest

from oarf.api.importing import import_files
from oarf.plant.importers.instances import read_instance
from oarf.plant.orders.frames import frame_of
from oarf.sim.errors import OarfError

PLAIN = "2 3\n0 5 1 6 2 7\n2 1 0 2 1 3\n"
FLEXIBLE = "2\t3\t1.5\n2 2 1 5 3 6 1 2 7\n1 1 3 4\n"
TAILLARD = """\
Nb of jobs, Nb of Machines, Time seed, Machine seed, Upper bound, Lower bound
 2 3 840612802 398197754 18 18
Times
 5 6 7
 1 2 3
Machines
 1 2 3
 3 1 2
"""


def steps(shop):
    return frame_of(shop.orders).select("order", "step", "resource", "duration").rows()


@pytest.mark.parametrize(
    ("text", "first"),
    [
        (PLAIN, 0),
        ("#+++++\n# instance x\n\n" + PLAIN.replace("\n", "  # note\r\n"), 0),
        ("instance x\n+++++\nSomeone's 2x3 instance (Table 1, instance 5)\n" + PLAIN + "++++", 0),
        ("2 3\n1 5 2 6 3 7\n3 1 1 2 2 3\n", 1),
        (TAILLARD, 1),
        ("2 3\n5 6 7\n1 2 3\n1 2 3\n3 1 2\n", 1),
    ],
)
def test_layouts_of_one_instance(file, tmp_path, shop_in, text, first):
    a, b, c = (f"M{first + at}" for at in range(3))
    imported = import_files(file(text, "x.txt"), tmp_path / "shop")
    assert steps(shop_in(imported)) == [
        ("J1", "1", a, 5), ("J1", "2", b, 6), ("J1", "3", c, 7),
        ("J2", "1", c, 1), ("J2", "2", a, 2), ("J2", "3", b, 3),
    ]  # fmt: skip
    assert "oarf:NegativeBelief ;\n    oarf:about oarf:Makespan" in imported.shop.read_text()


@pytest.mark.parametrize("name", ["x.fjs", "x.txt"])
def test_a_flexible_file_has_alternatives(file, name):
    assert steps(read_instance(file(FLEXIBLE, name))) == [
        ("J1", "1", "M1", 5), ("J1", "1", "M3", 6), ("J1", "2", "M2", 7), ("J2", "1", "M3", 4),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("3 3\n0 5 1 6 2 7\n", "x.txt", "line 1.*announces 3 jobs, but 1 line"),
        ("1 3\n0 5 1 6 2\n", "x.txt", "line 2.*one number is missing"),
        ("1 2\n0 5 2 6\n", "x.txt", "line 2.*no machine 2"),
        ("1 2\n0 5 1 six\n", "x.txt", "line 2.*'six' is not a number"),
        ("1 2\n0 5 1 -6\n", "x.txt", "line 2.*0 or more"),
        ("3 2\n0 5 1 6\n0 5 1 6\n0 5\n", "x.txt", "line 4.*cut short"),
        ("1 999999999\n0 5\n", "x.txt", "machines are more than"),
        (TAILLARD * 2, "x.txt", "line 9.*second instance"),
        ("1 2\n999999999999 1 1 5\n", "x.fjs", "line 2.*ends before"),
        ("1 2\n1 1 1 5 9\n", "x.fjs", "line 2.*left over"),
    ],
)
def test_a_fault_is_named_with_its_line(file, text, name, message):
    with pytest.raises(OarfError, match=message):
        read_instance(file(text, name))


def test_damaged_files_are_read_or_refused_with_a_message(file):
    chance, refused = random.Random(1), 0
    pieces = [*"0123456789 \n\n-.#x²", "", "", "1e9", "9" * 20, "Times", "-1 -1"]
    for _ in range(1500):
        text, name = chance.choice([(PLAIN, "x.txt"), (TAILLARD, "x.txt"), (FLEXIBLE, "x.fjs")])
        letters = list(text)
        for _ in range(chance.randint(1, 4)):
            letters[chance.randrange(len(letters))] = chance.choice(pieces)
        try:
            assert read_instance(file("".join(letters), name)).orders.actual.min() >= 0
        except OarfError as error:
            assert name in str(error)
            refused += 1
    assert 500 < refused < 1500


def test_published_instances_have_their_published_sizes(shared):
    folder = shared / "data" / "jobshop"
    with (folder / "bounds.csv").open() as bounds:
        for row in csv.DictReader(bounds):
            shop = read_instance(next(folder.glob(f"{row['name']}.*")))
            assert (len(shop.orders), len(shop.machines)) == (
                int(row["jobs"]),
                int(row["machines"]),
            )
