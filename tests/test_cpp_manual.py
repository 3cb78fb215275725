"""docs/cpp.md and the umbrella header stay in step with the code. CI compiles the examples."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
INCLUDE = ROOT / "cpp" / "include" / "mixinfer"
HEADERS = {path.relative_to(INCLUDE).as_posix() for path in INCLUDE.glob("*/*.hpp")}
PAGE = (ROOT / "docs" / "cpp.md").read_text(encoding="utf-8")
REFERENCE = dict(re.findall(r"^\| `(\S+\.hpp)` \| (.*) \|$", PAGE, re.MULTILINE))


def unindented(text):
    return "\n".join(line.strip() for line in text.splitlines())


def test_each_snippet_is_part_of_an_example():
    examples = [unindented(path.read_text()) for path in ROOT.glob("cpp/examples/*.cpp")]
    snippets = re.findall(r"```cpp\n(.*?)```", PAGE, re.DOTALL)
    assert snippets
    for snippet in snippets:
        assert any(unindented(snippet) in example for example in examples), snippet


def test_the_umbrella_header_includes_every_header():
    umbrella = (INCLUDE / "mixinfer.hpp").read_text()
    assert set(re.findall(r'#include "mixinfer/(.*)"', umbrella)) == HEADERS


def test_the_reference_lists_every_header():
    assert REFERENCE.keys() == HEADERS


@pytest.mark.parametrize("header", REFERENCE)
def test_the_reference_names_only_what_its_header_has(header):
    words = set(re.findall(r"\w+", (INCLUDE / header).read_text(encoding="utf-8")))
    assert set(re.findall(r"`(\w+)`", REFERENCE[header])) <= words
