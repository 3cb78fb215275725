"""Published tables, with the figures as the R packages named in each give them."""

from __future__ import annotations

import numpy as np

from mixinfer._values import Floats
from mixinfer.counts.table import Counts
from mixinfer.means.sample import Sample


def _numbers(text: str) -> Floats:
    return np.array(text.split(), dtype=np.float64)


def saxony() -> Counts:
    """Boys and girls in 6,115 families of 12 children, as a frequency table.

    Geissler (1889); `Saxony` in the R package vcd.
    """
    return Counts(
        [(boys, 12 - boys) for boys in range(13)],
        frequencies=_numbers("3 24 104 286 670 1033 1343 1112 829 478 181 45 7"),
        categories=("boys", "girls"),
        source="The saxony example: families of 12 children (Geissler 1889).",
    )


def rat_litters() -> Counts:
    """Dead and live foetuses in the litters of 58 rats on iron-deficient diets.

    Moore and Tsiatis (1991); `lirat` in the R package VGAM.
    """
    dead = _numbers(
        "1 4 9 4 10 9 9 11 10 7 12 9 8 9 4 7 14 7 9 8 5 10 10 8 10 3 13 3 8 5 12 "
        "1 1 1 0 4 2 2 1 0 0 0 0 0 1 0 1 0 0 0 2 2 0 0 1 0 0 0"
    )
    size = _numbers(
        "10 11 12 4 10 11 9 11 10 10 12 10 8 11 6 9 14 12 11 13 14 10 12 13 10 14 13 4 8 13 12 "
        "10 3 13 12 14 9 13 16 11 4 1 12 8 11 14 14 11 3 13 9 17 15 2 14 8 6 17"
    )
    return Counts(
        np.column_stack([dead, size - dead]),
        categories=("dead", "alive"),
        source="The rat_litters example: foetuses in each litter (Moore and Tsiatis 1991).",
    )


def betablocker() -> Counts:
    """Deaths after a heart attack in the control and treated arms of 22 trials.

    Yusuf and others (1985); `betablocker` in the R package flexmix.
    """
    died = _numbers(
        "3 14 11 127 27 6 152 48 37 188 52 47 16 45 31 38 12 6 3 40 43 39 "
        "3 7 5 102 28 4 98 60 25 138 64 45 9 57 25 33 28 8 6 32 27 22"
    )
    patients = _numbers(
        "39 116 93 1520 365 52 939 471 282 1921 583 266 293 883 147 213 122 154 134 218 364 674 "
        "38 114 69 1533 355 59 945 632 278 1916 873 263 291 858 154 207 251 151 174 209 391 680"
    )
    return Counts(
        np.column_stack([died, patients - died]),
        categories=("died", "survived"),
        labels=[f"{arm} {trial}" for arm in ("control", "treated") for trial in range(1, 23)],
        source="The betablocker example: arms of 22 trials (Yusuf and others 1985).",
    )


def alleles() -> Counts:
    """Alleles at the locus D5S818 in six populations.

    Budowle and others (1999); `us` in the R package dirmult.
    """
    rows = {
        "FBIA": (1, 18, 5, 23, 94, 128, 88, 2, 0, 0, 1),
        "FBIB": (0, 23, 3, 19, 77, 119, 72, 5, 2, 0, 0),
        "FBIC": (0, 0, 12, 19, 160, 138, 57, 3, 1, 0, 0),
        "FBIH": (25, 1, 22, 27, 171, 118, 39, 2, 1, 0, 0),
        "FBIJ": (0, 26, 5, 27, 100, 195, 125, 7, 3, 0, 0),
        "FBIT": (2, 4, 5, 26, 50, 55, 23, 4, 0, 1, 0),
    }
    return Counts(
        list(rows.values()),
        categories=(*range(7, 17), ">16"),
        labels=rows,
        source="The alleles example: locus D5S818 in six populations (Budowle and others 1999).",
    )


def aircondit() -> Sample:
    """Hours between 24 failures of one aircraft's air conditioning, for `Exponential()`.

    Proschan (1963); `aircondit7` in the R package boot.
    """
    return Sample(
        _numbers("3 5 5 13 14 15 22 22 23 30 36 39 44 46 50 72 79 88 97 102 139 188 197 210"),
        name="hours",
        source="The aircondit example: hours between failures (Proschan 1963).",
    )


def leukaemia() -> Sample:
    """Weeks to relapse for 23 patients, five of them censored, for `Exponential()`.

    Embury and others (1977); `aml` in the R package boot.
    """
    return Sample(
        _numbers("9 13 13 18 23 28 31 34 45 48 161 5 5 8 8 12 16 23 27 30 33 43 45"),
        censored=_numbers("0 0 1 0 0 1 0 0 1 0 1 0 0 0 0 0 1 0 0 0 0 0 0"),
        name="weeks",
        source="The leukaemia example: weeks to relapse (Embury and others 1977).",
    )


def machinists() -> Sample:
    """Accidents to each of 414 machinists, as a frequency table, for `Poisson()`.

    Greenwood and Yule (1920); `machinists` in the R package VGAM.
    """
    return Sample(
        _numbers("0 1 2 3 4 5 6 8"),
        frequencies=_numbers("296 74 26 8 4 4 1 1"),
        name="accidents",
        source="The machinists example: accidents to each worker (Greenwood and Yule 1920).",
    )
