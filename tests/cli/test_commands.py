import csv
import gzip
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import mixinfer as mi
from mixinfer import cli
from shared_data import data_file, reference_values

SURVEY = mi.datasets.survey()


def write_survey(name, order=(0, 1, 2, 3), rows=200, **more):
    with Path(name).open("w", newline="") as stream:
        table = csv.writer(stream)
        table.writerow(["place", *(SURVEY.categories[j] for j in order), *more])
        for i, row in enumerate(SURVEY.values[:rows, order]):
            table.writerow([f"=p{i}", *row, *(column[i] for column in more.values())])


def records(text):
    return list(csv.DictReader(text.splitlines()))


def test_a_fit_gives_the_librarys_answer(run):
    write_survey("s.csv")
    figures = run("fit s.csv --components 3 --json").json
    assert figures["loglik"] == mi.MultinomialMixture.fit(SURVEY, components=3).loglik
    assert "s.csv: 200 rows as clusters" in run("fit s.csv --components 3").out


def test_with_no_options_it_compares_models_and_reports_the_best(run):
    out = run("fit --example survey").out
    assert out.index("Comparison of models") < out.index("Estimates (standard errors)")
    figures = run("fit --example survey --json").json
    assert (figures["model"], figures["components"]) == ("multinomial-mixture", 3)


@pytest.mark.parametrize(
    ("options", "compared"),
    [
        ("--components 1-3", [1, 2, 3]),
        ("--model Beta_Binomial,clumped", [1, 1]),
        ("--model dmm --components 1,2 --criterion AIC", [1, 2]),
    ],
)
def test_lists_are_compared(run, options, compared):
    rows = run(f"fit --example rat_litters {options} --json").json["comparison"]
    assert [row["components"] for row in rows if row["note"] != "for comparison"] == compared


def test_further_sections(run):
    flags = "--intervals --level 90% --contrasts --overdispersion --goodness-of-fit"
    figures = run(f"fit --example saxony --components 2 {flags} --json").json
    assert figures["intervals"]["level"] == 0.9
    assert figures["overdispersion"]["p_value"] < 0.01 < figures["goodness_of_fit"]["p_value"]
    assert "contrasts" in figures


def test_files_are_written_and_shown_again(run):
    write_survey("s.csv")
    first = run("fit s.csv --components 3 --save f --table t.csv --memberships m.csv --plot p.svg")
    fit = mi.load("f")
    estimates = [float(row["estimate"]) for row in records(Path("t.csv").read_text())]
    assert estimates == fit.table()["estimate"].tolist()
    members = records(Path("m.csv").read_text())
    assert [int(row["component"]) for row in members] == fit.predict().tolist()
    assert members[0]["row"] == "'=p0"
    assert "<svg" in Path("p.svg").read_text()
    assert run("show f --plot h.png --plot-kind heatmap").out == first.out
    assert Path("h.png").read_bytes().startswith(b"\x89PNG")


def test_groups_are_fitted_one_by_one(run):
    write_survey("s.csv", side=["../east", "west"] * 100)
    figures = run("fit s.csv --group side --components 1 --json --save f.mi --table t.csv").json
    west = mi.MultinomialMixture.fit(SURVEY.values[1::2]).loglik
    assert figures["groups"]["west"]["loglik"] == mi.load("f-west.mi").loglik == west
    assert Path("f-_east.mi").exists()
    assert {row["group"] for row in records(Path("t.csv").read_text())} == {"../east", "west"}


def test_predict_matches_columns_by_name(run):
    run("fit --example survey --save f")
    write_survey("new.csv", order=(3, 1, 0, 2), rows=5)
    expected = mi.load("f").best.predict_proba(SURVEY.values[:5])
    assert run("predict f new.csv --json").json["memberships"] == expected.tolist()
    assert [float(r["p1"]) for r in records(run("predict f new.csv").out)] == list(expected[:, 1])
    write_survey("new.csv", rows=3, tram=[4, 0, 9])
    assert "no category 'tram'" in run("predict f new.csv", 2).err


def test_predict_trusts_the_fits_categories(run):
    Path("old.csv").write_text("year,id,cat\n3,0,1\n0,4,4\n5,1,0\n")
    run("fit old.csv --columns year:cat --components 1 --save f")
    assert len(records(run("predict f old.csv").out)) == 3


def test_a_mean_gives_the_librarys_answer(run):
    Path("t.csv").write_text("weeks,seen\n9,1\n13,0\n18,1\n31,1\n4,1\n")
    figures = run("mean t.csv --family exponential --event seen --support 1 80 --json").json
    answer = mi.infer_mean(
        [9, 13, 18, 31, 4], mi.Exponential(), censored=[0, 1, 0, 0, 0], support=(1, 80)
    )
    assert (figures["estimate"], *figures["interval"]) == (answer.estimate, *answer.interval)


def test_a_mean_with_unequal_trials_is_a_probability(run):
    Path("t.csv").write_text("dead,size\n2,10\n4,20\n1,5\n3,15\n")
    figures = run("mean t.csv --family binomial --trials size --json").json
    assert figures["estimate"] == pytest.approx(0.2, abs=1e-3)


def test_a_means_further_sections_and_files(run):
    line = "mean --example aircondit --family exponential --posterior --sensitivity"
    assert {"posterior", "sensitivity"} <= run(f"{line} --json").json.keys()
    assert "aircondit example" in run(f"{line} --plot p.pdf --table t.csv --save m").out
    assert len(records(Path("t.csv").read_text())) > 10
    assert "not a fit of counts" in run("predict m --example saxony", 2).err


@pytest.mark.parametrize(
    ("truth", "model"),
    [
        ("--probs 0.2 0.7 --weights 0.6,0.4", mi.BinomialMixture([0.2, 0.7], [0.6, 0.4])),
        ("--probs 0.2,0.7 --weights 0.6 0.4", mi.BinomialMixture([0.2, 0.7], [0.6, 0.4])),
        ("--probs 0.25,0.25,0.5 --rho 0.3", mi.DirichletMultinomial([0.25, 0.25, 0.5], 0.3)),
        ("--probs 0.25 --rho 0.3 --model clumped", mi.RandomClumped([0.25, 0.75], 0.3)),
    ],
)
def test_a_study_gives_the_librarys_answer(run, truth, model):
    run(f"study {truth} --n 50 --trials 12 --replications 2e1 --seed 3 --save s")
    expected = mi.study(model, n=50, trials=12, replications=20, seed=3)
    np.testing.assert_array_equal(mi.load("s").estimates, expected.estimates)


def test_studies_of_a_saved_fit_and_of_a_mean(run):
    run("fit --example rat_litters --model dirichlet --save f")
    run("study --from f --replications 20 --save s")
    assert len(mi.load("s").estimates) == 20
    run("study --family exponential --means 2,20 --n 10,30 --replications 20 --table t.csv")
    assert {row["n"] for row in records(Path("t.csv").read_text())} == {"10", "30"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit absent.csv", "absent.csv: No such file"),
        ("fit .", "Is a directory"),
        ("fit s.csv --example saxony", "not both"),
        ("fit --example aircondit", "it has saxony"),
        ("fit --example saxony --transpose", "applies to a file"),
        ("fit s.csv --components 0", "not a positive number"),
        ("fit s.csv --components 1-999999999", "a short range"),
        ("fit s.csv --model gaussian", "is not one of"),
        ("fit s.csv --model dirichlet --components 2", "component"),
        ("fit s.csv --model binomial --components 2", "needs 2 columns"),
        ("fit s.csv --method em", "--method needs"),
        ("fit s.csv --columns car,tram", 'no column "tram"'),
        ("fit s.csv --encoding martian", "not the name of an encoding"),
        ("fit s.csv --seed -1", "seed"),
        ("fit s.csv --table s.csv", "would overwrite the input"),
        ("fit s.csv --table x --save x", "would overwrite the file for"),
        ("fit s.csv --save absent/x", "there is no folder"),
        ("fit s.csv --plot p.docx", "end the name with .png"),
        ("fit absent.csv --plot p.png --plot-kind pie", "there is no such plot"),
        ("fit s.csv --plot p.png --plot-kind survival", "kind must be one of"),
        ("mean s.csv --family poisson", "--column car"),
        ("mean s.csv --column car --family gamma", "needs --shape"),
        ("mean s.csv --column car --family poisson --sd 2", "--sd does not apply"),
        ("mean s.csv --column car --family binomial --trials 5", 'column "car"'),
        ("mean s.csv --column car --family poisson --level 95", "not a level"),
        ("predict s.csv s.csv", "not saved by mixinfer"),
        ("study --n 10", "give one of"),
        ("study --probs 0.2 0.7 --n 10", "needs --n and --trials"),
        ("study --probs 0.2 1.7 --n 10 --trials 5", "between 0 and 1"),
        ("", "examples:"),
    ],
)
def test_bad_input_exits_with_2(run, line, message):
    write_survey("s.csv", rows=20)
    assert message in run(line, 2).err


def test_a_missing_extra_is_named_before_the_work(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    result = run("fit --example saxony --plot p.png", 2)
    assert 'pip install "mixinfer[plot]"' in result.err
    assert not result.out


@pytest.mark.parametrize("command", cli._COMMANDS)
def test_help_has_examples_that_parse(run, command):
    examples = run(f"{command} --help").out.partition("examples:")[2].strip().splitlines()
    assert len(examples) >= 2
    for example in examples:
        cli.build_parser().parse_args(example.split()[1:])


def test_help_lists_every_example(run):
    assert all(name in run("fit --help").out for name in mi.datasets.COUNTS)
    assert all(name in run("mean --help").out for name in mi.datasets.SAMPLES)


def test_a_pipe_in_an_ascii_locale_loads_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "mixinfer", "fit", "-", "--components", "1"],
        input=gzip.compress("chêne,ash\n3,9\n8,1\n".encode()),
        env={**os.environ, "PYTHONIOENCODING": "ascii"},
        capture_output=True,
        check=True,
    )
    assert rb"P(ch\xeane)" in done.stdout
    loaded = {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}
    assert not loaded & {"scipy", "pyarrow", "pandas", "matplotlib", "tqdm"}


@pytest.mark.parametrize(
    ("name", "options", "key"),
    [
        ("pollen", "--components 3", ("pollen", "mixture_3")),
        ("saxony", "--components 2", ("saxony", "mixture_2")),
        ("housing", "--model dirichlet", ("housing, both areas", "dirichlet")),
        ("rat_litters", "--model clumped", ("rat_litters", "clumped")),
        ("betablocker", "--components 3", ("betablocker", "mixture_3")),
    ],
)
def test_real_files(run, name, options, key):
    figures = run(f"fit {data_file(f'{name}.csv')} {options} --json").json
    assert figures["loglik"] == pytest.approx(
        reference_values()[key[0]][key[1]]["loglik"], abs=1e-4
    )


def test_long_format_need_not_list_every_category_of_a_fit(run):
    run("fit --example survey --components 3 --save fit")
    Path("long.csv").write_text("district,answer,count\nx,bus,9\nx,car,2\ny,foot,7\n")
    printed = run("predict fit long.csv --long district,answer,count --json").json
    expected = mi.load("fit").predict_proba([[2, 9, 0, 0], [0, 0, 0, 7]])
    assert printed["memberships"] == expected.tolist()
