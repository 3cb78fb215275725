import re
from pathlib import Path

import mixinfer as mi

PAGE = Path(__file__).parents[1] / "docs" / "python.md"


def rows():
    """The names in the first cell of each row, and the members in the last."""
    for line in PAGE.read_text(encoding="utf-8").splitlines():
        if line.startswith("| `"):
            names, _, members = line.strip("|").split("|")
            yield re.findall(r"`(\w+)`", names), re.findall(r"`(\w+)`", members)


def test_the_page_has_every_public_name_and_no_other():
    assert {name for names, _ in rows() for name in names} == set(dir(mi))


def test_the_page_has_every_public_function_of_the_modules():
    listed = {word for row in rows() for part in row for word in part}
    offered = {*mi.io.__all__, *mi.plots.__all__, *mi.datasets.COUNTS, *mi.datasets.SAMPLES}
    assert offered - listed == set()


def test_every_listed_member_exists():
    for names, members in rows():
        owner = getattr(mi, names[-1])
        assert set(members) - {*dir(owner), *getattr(owner, "__dataclass_fields__", ())} == set()
