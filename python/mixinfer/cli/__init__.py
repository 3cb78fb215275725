"""The command line. Each command is a module with `HELP`, `EXAMPLES`, `add_arguments` and `run`."""

from __future__ import annotations

import argparse
import io
import os
import sys
from collections.abc import Sequence
from typing import Any

import mixinfer as mi
from mixinfer.cli import fit, mean, predict, show, study
from mixinfer.io.wording import command_line
from mixinfer.report import printable

_COMMANDS = {"fit": fit, "mean": mean, "study": study, "predict": predict, "show": show}
_EXAMPLES = """\
mixinfer fit counts.csv
mixinfer fit --example saxony --components 2
mixinfer mean --example aircondit --family exponential
mixinfer fit --help"""

_FAILED, _BAD_INPUT, _INTERRUPTED, _PIPE_CLOSED = 1, 2, 130, 141


def _described(description: str, examples: str) -> dict[str, Any]:
    return {
        "description": description,
        "epilog": "examples:\n" + "\n".join(f"  {line}" for line in examples.splitlines()),
        "formatter_class": argparse.RawDescriptionHelpFormatter,
    }


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("mixinfer", **_described(str(mi.__doc__), _EXAMPLES))
    parser.add_argument("--version", action="version", version=f"mixinfer {mi.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, module in _COMMANDS.items():
        command = commands.add_parser(
            name,
            help=module.HELP,
            usage=f"mixinfer {name} {module.USAGE} [options]",
            **_described(str(module.__doc__), module.EXAMPLES),
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def _complain(message: object, status: int) -> int:
    lines = map(printable, str(message).split("\n"))
    print("mixinfer:", "\n".join(lines), file=sys.stderr)
    return status


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command and returns the exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = build_parser()
    args = parser.parse_args(argv)
    if "run" not in args:
        parser.print_help(sys.stderr)
        return _BAD_INPUT
    try:
        with command_line():
            args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except OSError as error:
        named = error.filename and f"{error.filename}: {error.strerror}"
        return _complain(named or error, _BAD_INPUT)
    except (mi.InvalidInput, mi.LimitExceeded, mi.NotIdentified, ModuleNotFoundError) as error:
        return _complain(error, _BAD_INPUT)
    except mi.NotConverged as error:
        return _complain(error, _FAILED)
    except MemoryError:
        return _complain("there is not enough memory for this job", _FAILED)
    except KeyboardInterrupt:
        return _complain("interrupted", _INTERRUPTED)
    return 0
