"""Turn Chinese contracts and insurance claims into checked, structured JSON."""

import argparse
import os
import sys
from importlib.metadata import version

from laya_core.cli import learning, parsing, queueing, serving
from laya_core.errors import SetupError
from laya_core.report.terminal import printable


def main() -> int:
    cli = argparse.ArgumentParser(prog="contract-parser", description=__doc__)
    cli.add_argument("--version", action="version", version=version("laya-contract-parser"))
    commands = cli.add_subparsers(required=True, metavar="COMMAND")
    for group in (parsing, serving, learning, queueing):
        group.add_commands(commands)
    args = cli.parse_args()
    try:
        return int(args.run(args))
    except SetupError as error:
        print("\n".join(map(printable, f"error: {error}".splitlines())), file=sys.stderr)
        return 1
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python fails again flushing it
        return 1
    except KeyboardInterrupt:
        return 130
