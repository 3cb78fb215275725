"""The command line, the readers, and saved results.

A reader's peer only parses. Ours also checks each cell and judges each column, and aims to do so
within 1.5 times the peer's time on a million rows of CSV. The first fit of a table also merges its
equal rows, which no reader does, so that step has a row of its own.
"""

from __future__ import annotations

import gzip
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import scipy.io
import scipy.sparse
from pyarrow import csv as arrow_csv

import mixinfer as mi
from bench.harness import Row, best_time

_CSV_READERS = {"pandas": pd.read_csv, "Polars": pl.read_csv, "PyArrow": arrow_csv.read_csv}
_NEAR_THE_PEER = 1 / 1.5
_BRIEF = 0.1


@contextmanager
def _folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def _poisson(rows: int, columns: int, mean: float) -> Any:
    return np.random.default_rng(0).poisson(mean, (rows, columns)).astype(np.int16)


def _survey(rows: int) -> Any:
    truth = mi.MultinomialMixture([[0.6, 0.2, 0.1, 0.1], [0.1, 0.3, 0.3, 0.3]], [0.6, 0.4])
    return truth.sample(rows, 20)


def _beside_peers(job: str, ours: Callable[[], Any], peers: dict[str, Callable[[], Any]]) -> Row:
    """In turns, since the cost of fresh memory drifts and a large file is read only a few times."""
    rounds = [[best_time(read, _BRIEF) for read in (ours, *peers.values())] for _ in range(4)]
    seconds, *times = np.min(rounds, axis=0).tolist()
    least, peer = min(zip(times, peers, strict=True))
    return Row(job, seconds, peer, least, target=None)


def _csv_row(job: str, path: Path, reader: Callable[[Path], Any] = mi.read_counts) -> Row:
    with path.open("rb") as stream:
        is_wide = stream.readline().count(b",") > 10  # There pandas is far the slowest.
    names = ["Polars", "PyArrow"] if is_wide else _CSV_READERS
    peers = {name: partial(_CSV_READERS[name], path) for name in names}
    return _beside_peers(job, partial(reader, path), peers)


def _seconds(cache: Path, *arguments: object) -> float:
    """With bytecode kept in `cache`, as an installed package has its own."""
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(cache)}
    command = [sys.executable, *map(str, arguments)]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    run = partial(subprocess.run, command, check=True, env=environment, **quiet)
    run()
    return best_time(run, 0.6)


def command_line() -> Iterator[Row]:
    """From start to exit. On a large file, the peer is a script that only reads it."""
    with _folder() as folder:
        table, times, saved = (folder / name for name in ("a.csv", "b.csv", "fit.mixinfer"))
        commands = {
            "fit FILE": ["fit", table],
            "fit FILE --components 2 --save": ["fit", table, "--components", 2, "--save", saved],
            "show FIT": ["show", saved],
            "predict FIT FILE": ["predict", saved, table],
            "mean FILE": ["mean", times, "--family", "exponential"],
        }
        timed = partial(_seconds, folder / "bytecode")
        start = ("import numpy", timed("-c", "import numpy"), 1 / 3)
        for rows in (200, 10**6):
            pl.DataFrame(_survey(rows)).write_csv(table)
            hours = mi.Exponential().mixed([2, 20]).sample(rows).round(3)
            pl.DataFrame({"hours": hours}).write_csv(times)
            script = f"import pandas; pandas.read_csv({str(table)!r})"
            peer = start if rows == 200 else ("pandas, reading only", timed("-c", script), None)
            for name, arguments in commands.items():
                seconds = timed("-m", "mixinfer", *arguments)
                yield Row(f"`mixinfer {name}`, {rows:,} rows", seconds, *peer)
        study = ["study", "--probs", 0.3, 0.7, "--n", 200, "--trials", 20, "--replications", 100]
        seconds = timed("-m", "mixinfer", *study)
        yield Row("`mixinfer study`, 100 replications", seconds, *start)


def text_files() -> Iterator[Row]:
    with _folder() as folder:
        path, packed = folder / "table.csv", folder / "table.csv.gz"
        for rows, columns, mean in (
            (200, 4, 5),
            (10**6, 20, 2),
            (400, 27_000, 0.05),
            (10**6, 4, 5),
        ):
            table = pl.DataFrame(_poisson(rows, columns, mean))
            table.write_csv(path)
            job = f"CSV, {rows:,} × {columns:,}"
            row = _csv_row(f"{job}, `read_counts`", path)
            yield replace(row, target=_NEAR_THE_PEER) if rows == 10**6 else row
            if rows == 10**6:
                seconds = best_time(lambda: mi.read_counts(path).n_clusters)
                yield Row("the same, with equal rows merged as for a fit", seconds)
        packed.write_bytes(gzip.compress(path.read_bytes(), 1))
        yield _csv_row("gzipped CSV, 1,000,000 × 4", packed)
        table.insert_column(0, pl.Series("site", [f"s{row}" for row in range(len(table))]))
        table.write_csv(path)
        row = _csv_row("CSV, 1,000,000 × 4 with row names", path)
        yield replace(row, target=_NEAR_THE_PEER)
        seconds = best_time(lambda: mi.read_counts(path).labels)
        yield Row("the same, with the names as Python strings", seconds)
        for rows in (200, 10**6):
            hours = np.random.default_rng(0).exponential(50, rows).round(3)
            pl.DataFrame({"hours": hours}).write_csv(path)
            row = _csv_row(f"CSV, {rows:,} lifetimes, `read_sample`", path, mi.read_sample)
            yield replace(row, target=_NEAR_THE_PEER) if rows == 10**6 else row


def _pivot(path: Path) -> Any:
    return pl.read_csv(path).pivot("taxon", index="site", values="count").fill_null(0).to_numpy()


def _biom_json(cells: Any, path: Path) -> Callable[[], Any]:
    rows, columns = ([{"id": f"x{k}"} for k in range(side)] for side in cells.shape)
    data = np.column_stack([cells.row, cells.col, cells.data]).tolist()
    table = {"rows": rows, "columns": columns, "matrix_type": "sparse", "data": data}
    path.write_text(json.dumps(table))

    def peer() -> Any:
        row, column, count = np.array(json.loads(path.read_bytes())["data"]).T
        return scipy.sparse.csr_matrix((count, (column, row)))

    return peer


def _biom_hdf5(cells: Any, path: Path) -> Callable[[], Any]:
    axes, parts = ("observation", "sample"), ("data", "indices", "indptr")
    with h5py.File(path, "w") as file:
        for axis, side in zip(axes, cells.shape, strict=True):
            file[f"{axis}/ids"] = [f"x{k}" for k in range(side)]
        for part in parts:
            values = getattr(cells.tocsc().astype(float), part)
            file.create_dataset(f"sample/matrix/{part}", data=values, compression="gzip")

    def peer() -> Any:
        with h5py.File(path) as file:
            names = [file[f"{axis}/ids"].asstr()[:] for axis in axes]
            return names, scipy.sparse.csr_matrix(tuple(file[f"sample/matrix/{p}"] for p in parts))

    return peer


def sparse_files() -> Iterator[Row]:
    with _folder() as folder:
        path = folder / "table.mtx"
        ours = partial(mi.read_counts, path)
        for shape in ((100, 40), (2000, 1000)):
            cells = scipy.sparse.coo_matrix(_poisson(*shape, 0.1))
            size = f"{cells.nnz:,} entries"
            scipy.io.mmwrite(path, cells)
            peers = {"SciPy": lambda: scipy.io.mmread(path).tocsr()}
            yield _beside_peers(f"Matrix Market, {size}", ours, peers)
            yield _beside_peers(
                f"BIOM 1, {size}", ours, {"json and SciPy": _biom_json(cells, path)}
            )
            yield _beside_peers(
                f"BIOM 2, {size}", ours, {"h5py and SciPy": _biom_hdf5(cells, path)}
            )
            long = {
                "site": [f"s{k}" for k in cells.col],
                "taxon": [f"t{k}" for k in cells.row],
                "count": cells.data,
            }
            pl.DataFrame(long).write_csv(path)
            peers = {"Polars, with pivot": partial(_pivot, path)}
            yield _beside_peers(f"long format, {size}", partial(ours, long=list(long)), peers)


def workbooks_and_frames() -> Iterator[Row]:
    with _folder() as folder:
        path = folder / "table.xlsx"
        for rows in (200, 20_000):
            book = openpyxl.Workbook(write_only=True)
            sheet = book.create_sheet()
            for row in [list("abcd"), *_survey(rows).tolist()]:
                sheet.append(row)
            book.save(path)
            peers = {"pandas with calamine": partial(pd.read_excel, path, engine="calamine")}
            yield _beside_peers(f"Excel, {rows:,} × 4", partial(mi.read_counts, path), peers)
    for rows in (200, 10**6):
        columns = dict(zip("abcd", _survey(rows).T, strict=True))
        frames = {"pandas": pd.DataFrame(columns), "Polars": pl.DataFrame(columns)}
        peers = {
            "pandas, merging equal rows": frames["pandas"].value_counts,
            "Polars, merging equal rows": frames["Polars"].group_by(*columns).len,
        }
        for name, frame in frames.items():
            yield _beside_peers(f"{name} frame, {rows:,} × 4", partial(mi.Counts, frame), peers)


def saved_results() -> Iterator[Row]:
    with _folder() as folder:
        ours, theirs = folder / "fit.mixinfer", folder / "fit.npz"
        for rows in (200, 10**6):
            values = _survey(rows)
            fit = mi.MultinomialMixture.fit(values, components=2)
            arrays = {"counts": values, "parameters": fit.model.parameters, "trace": fit.trace}
            peers = {"`np.savez_compressed`": partial(np.savez_compressed, theirs, **arrays)}
            yield _beside_peers(f"save a fit of {rows:,} × 4", partial(fit.save, ours), peers)
            peers = {"`np.load`": lambda: dict(np.load(theirs))}
            yield _beside_peers(f"load a fit of {rows:,} × 4", partial(mi.load, ours), peers)


JOBS = [command_line, text_files, sparse_files, workbooks_and_frames, saved_results]
