import pytest


@pytest.fixture
def file(tmp_path):
    """Writes text or bytes and returns the path."""

    def write(contents, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    return write


@pytest.fixture(params=["csv module", "pyarrow"])
def either_parser(request, monkeypatch):
    """A file must mean the same whichever parser its size selects."""
    if request.param == "pyarrow":
        monkeypatch.setattr("mixinfer.io.delimited.LARGE_BYTES", 0)
        monkeypatch.setattr("mixinfer.io.header._HEAD_ROWS", 7)
