"""The parts that the readers' messages are made of."""

from __future__ import annotations

import contextlib
import shlex
from collections.abc import Iterator, Sequence
from contextvars import ContextVar

from mixinfer.report import printable

_on_command_line = ContextVar("on_command_line", default=False)
_LONGEST_QUOTE = 60


@contextlib.contextmanager
def command_line() -> Iterator[None]:
    """Within this block, messages spell options as flags."""
    token = _on_command_line.set(True)
    try:
        yield
    finally:
        _on_command_line.reset(token)


def option(name: str, value: str | int | Sequence[str] = True) -> str:
    """An option as its user would type it: `--trials size` or `trials='size'`."""
    if not _on_command_line.get():
        return f"{name}={value!r}"
    flag = f"--{name.replace('_', '-')}"
    if value is True:
        return flag
    text = str(value) if isinstance(value, str | int) else ",".join(value)
    return f"{flag} {shlex.quote(printable(text))}"


def quoted(text: str) -> str:
    cut = text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}…"
    return f'"{printable(cut)}"'


def listing(names: Sequence[str], most: int = 8) -> str:
    if len(names) > most:
        names = [*names[: most // 2], "…", names[-1]]
    return ", ".join(map(printable, names))


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
