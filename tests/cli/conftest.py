import json
import shlex
from types import SimpleNamespace

import pytest

from mixinfer.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command line in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        try:
            code = main(shlex.split(line))
        except SystemExit as stop:
            code = stop.code
        out, err = capsys.readouterr()
        assert code == status, err
        figures = json.loads(out, parse_constant=pytest.fail) if out.startswith("{") else None
        return SimpleNamespace(out=out, err=err, json=figures)

    return run
