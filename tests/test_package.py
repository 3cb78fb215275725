"""What the package promises as a whole: its version, its types, its imports and its extras."""

import importlib.resources
import re
import subprocess
import sys
from pathlib import Path

import pytest

import mixinfer as mi
from mixinfer import _core, _extras

ROOT = Path(__file__).resolve().parents[1]


def run_without(packages, code, folder):
    blocked = f"import sys; sys.modules.update(dict.fromkeys({list(packages)}))\n"
    command = [sys.executable, "-c", blocked + code]
    return subprocess.run(command, capture_output=True, text=True, cwd=folder, encoding="utf-8")


def test_every_file_states_the_same_version():
    assert f'\nversion = "{mi.__version__}"\n' in (ROOT / "pyproject.toml").read_text()
    assert f"project(mixinfer VERSION {mi.__version__} " in (ROOT / "CMakeLists.txt").read_text()


def test_the_package_carries_a_stub_of_its_extension():
    files = importlib.resources.files("mixinfer")
    assert (files / "py.typed").is_file()
    stub = (files / "_core.pyi").read_text(encoding="utf-8")
    declared = set(re.findall(r"^(?:def |class )?(\w+)[(:]", stub, re.MULTILINE))
    assert {name for name in dir(_core) if not name.startswith("_")} <= declared


def test_the_main_jobs_need_numpy_alone(tmp_path):
    code = (
        "import mixinfer as mi\n"
        "rows = mi.BinomialMixture([0.2, 0.7], [0.5, 0.5]).sample(100, 20)\n"
        "print(mi.BinomialMixture.fit(rows, components=2).summary())\n"
        "print(mi.infer_mean([1, 2, 5, 30], mi.Exponential()).summary())"
    )
    others = [*_extras._EXTRA_OF_PACKAGE, "scipy", "pyarrow", "python_calamine"]
    done = run_without(others, code, tmp_path)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("extra", "code"),
    [
        ("plot", "mi.infer_mean([1, 2, 5, 30], mi.Exponential()).plot()"),
        ("sklearn", "import mixinfer.sklearn"),
        ("pandas", "mi.select(None, mi.datasets.saxony(), components=1).table().to_frame()"),
        ("hdf5", r"open('a.biom', 'wb').write(b'\x89HDF\r\n\x1a\n'); mi.read_counts('a.biom')"),
    ],
)
def test_a_missing_extra_names_the_command_that_installs_it(extra, code, tmp_path):
    done = run_without(_extras._EXTRA_OF_PACKAGE, f"import mixinfer as mi\n{code}", tmp_path)
    assert f'pip install "mixinfer[{extra}]"' in done.stderr.splitlines()[-1]
    assert f"\n{extra} = [" in (ROOT / "pyproject.toml").read_text()
