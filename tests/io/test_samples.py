import pandas as pd
import pytest

import mixinfer as mi
from shared_data import data_file

pytestmark = pytest.mark.usefixtures("either_parser")

HOURS = [0.5, 12, 3.25, 40, 7]
BODY = "0.5\n12\n3.25\n40\n7\n"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("hours\n" + BODY, {}),
        (BODY, {}),
        ("hours\n" + BODY.replace("0.5", "０．５"), {}),
        ("Details,,Values\nunit,day,hours\n" + "".join(f"u,Mon,{h}\n" for h in HOURS), {}),
        ("Failures in the first year\n\nhours\n" + BODY, {}),
        ("Failures, first year\n\nhours\n" + BODY, {}),
        ("sep=,\nhours\n" + BODY + "\n\n", {}),
        ("hours\n" + BODY + "62.75\n", {}),
        ("hours\n" + BODY.replace(".", ","), {"decimal": ","}),
        ('hours\n"0,5"\n12\n"3,25"\n40\n7\n', {}),
        ("unit;hours\n" + "".join(f"u;{h}\n" for h in HOURS).replace(".", ","), {}),
        (",hours\n" + "".join(f"{i},{h}\n" for i, h in enumerate(HOURS)), {}),
        ("id,hours\n" + "".join(f"{7 * i},{h}\n" for i, h in enumerate(HOURS)) + "Total,62.75", {}),
        ("cost,Hours\n" + "".join(f"9,{h}\n" for h in HOURS), {"column": "hours"}),
    ],
)
def test_gives_the_observations(file, text, options):
    assert mi.read_sample(file(text), **options).values.tolist() == HOURS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hours\nabout 3\n" + BODY, r'row 2, column "hours": "about 3" is not a number'),
        ("hours\nn/a\n" + BODY, r'row 2, column "hours": "n/a" is not a number'),
        ("hours\n" + BODY + "#DIV/0!\n", r'row 7, column "hours"'),
        ("hours\n" + BODY + "12+\n", r'row 7, column "hours": "12\+" is not a number'),
        ("hours\n0,5\n1,25\n7,5\n", "decimal=','"),
        ("hours\n0,5\n12\n3,25\n40\n7\n", "decimal=','"),
        ("a,b\n3.5,7\n1.5,9\n", r"several columns that could matter \(a, b\)"),
        ("weeks,relapsed\n9,1\n13,0\n", "event='relapsed'"),
        ("weeks,relapsed\n9,yes\n13,no\n", "event='relapsed'"),
        ("a,b\nx,y\nu,v\n", "no column of numbers"),
    ],
)
def test_names_the_cause(file, text, message):
    with pytest.raises(mi.InvalidInput, match=message):
        mi.read_sample(file(text))


def test_a_small_count_that_equals_the_sum_of_the_others_is_kept(file):
    assert mi.read_sample(file("claims\n1\n0\n2\n1\n4\n")).values.tolist() == [1, 0, 2, 1, 4]


def test_further_columns(file):
    path = file("t,died,years,k\n9,Yes,0.5,2\n13,no,2,1\n")
    sample = mi.read_sample(path, event="died", exposure="years", frequencies="k")
    assert sample.values.tolist() == [9, 13]
    assert sample.censored.tolist() == [0, 1]
    assert sample.exposure.tolist() == [0.5, 2]
    assert sample.frequencies.tolist() == [2, 1]
    assert mi.read_sample(path, column="t", censored="died").censored.tolist() == [1, 0]
    assert "event='died'" in mi.read_sample(path, column="t").source
    with pytest.raises(mi.InvalidInput, match=r'row 2, column "k": "2" is not 0 or 1'):
        mi.read_sample(path, column="t", event="k")


def test_a_value_that_the_family_cannot_give(file):
    with pytest.raises(mi.InvalidInput, match=r'row 3, column "x": "2.5" cannot come from Poisson'):
        mi.read_sample(file("x\n1\n2.5\n"), family=mi.Poisson())


def test_groups_of_a_frame():
    frame = pd.DataFrame({"arm": list("abab"), "t": [1.5, 2, 3, 4], "lost": [0, 1, 0, 0]})
    groups = mi.io.read_sample_groups(frame, group="arm", censored="lost")
    assert (groups["b"].values.tolist(), groups["b"].censored.tolist()) == ([2, 4], [1, 0])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("aircondit", {}),
        ("leukaemia", {"event": "relapsed"}),
        ("machinists", {"frequencies": "workers"}),
    ],
)
def test_real_files(name, options):
    read = mi.read_sample(data_file(f"{name}.csv"), **options)
    example = getattr(mi.datasets, name)()
    for field in ("values", "censored", "frequencies"):
        assert str(getattr(read, field)) == str(getattr(example, field))
