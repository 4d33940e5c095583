"""Load a running contract_parser, check every answer, and report. Exits 1 on a missed target."""

import argparse
import csv
import json
import re
import subprocess
import sys
import urllib.error
import urllib.request
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from loadtest import report
from loadtest.results import Row, Targets, compare, rows
from loadtest.texts import PROFILES

_SEARCH_STEPS = 14
_SEARCH_PRECISION = 1.1
_KEPT_UP = 0.9  # the share of a fixed rate's requests that must have been sent


def _seconds(text: str) -> int:
    if not (match := re.fullmatch(r"([1-9]\d*)([smh]?)", text)):
        raise argparse.ArgumentTypeError("use a form such as 30s, 10m or 1h")
    return int(match[1]) * {"m": 60, "h": 3600}.get(match[2], 1)


def _arguments() -> argparse.Namespace:
    cli = argparse.ArgumentParser(prog="python -m loadtest", description=__doc__)
    cli.add_argument("--url", default="http://127.0.0.1:8080", help="the server, without a path")
    cli.add_argument("--texts", choices=list(PROFILES), default="mix")
    cli.add_argument("--duration", type=_seconds, default="30s", help="of the run, or of each step of a search")
    cli.add_argument("--users", type=int, help="connections (default: 4, or enough for the rate)")
    cli.add_argument("--rate", type=float, help="requests a second, whatever the server does; else closed-loop")
    cli.add_argument("--search", action="store_true", help="find the highest rate that meets --max-p99-ms")
    cli.add_argument("--max-p99-ms", type=float)
    cli.add_argument("--min-qps", type=float)
    cli.add_argument("--max-fallback-share", type=float, default=0.0)
    cli.add_argument("--hourly-price", type=float, help="of the deployment, for the cost per 1,000 requests")
    cli.add_argument("--baseline", type=Path, help="the summary.csv of a saved run")
    cli.add_argument("--tolerance", type=float, default=0.2, help="how much worse than the baseline still passes")
    cli.add_argument("--processes", type=int, help="spread the load over this many local processes")
    cli.add_argument("--expect-workers", type=int, help="wait for this many `locust --worker` processes")
    cli.add_argument("--bind", default="127.0.0.1", help="the address that workers connect to")
    cli.add_argument("--master-port", type=int, default=5557)
    cli.add_argument("--out", type=Path, default=Path("reports/latest"))
    args = cli.parse_args()
    if args.search and (args.max_p99_ms is None or args.expect_workers):
        cli.error("--search needs --max-p99-ms, and cannot use --expect-workers: workers exit after one step")
    args.url = args.url.partition("/predictions/")[0].rstrip("/")
    return args


def _run(args: argparse.Namespace, rate: float | None, name: str) -> tuple[list[Row], list[str]]:
    """One Locust run's rows, and its errors."""
    users = args.users or (min(2000, max(16, round(2 * rate))) if rate else 4)
    results = args.out / f"{name}.json"
    results.unlink(missing_ok=True)
    options = {
        "locustfile": Path(__file__).with_name("locustfile.py"),
        "host": args.url,
        "texts": args.texts,
        "users": users,
        "spawn-rate": users,
        "interval": users / rate if rate else 0,
        "run-time": args.duration,
        "stop-timeout": 120,  # a slow answer is waited for, and counts
        "html": args.out / f"{name}.html",
        "results": results,
        "loglevel": "ERROR",
        "processes": args.processes,
        "expect-workers": args.expect_workers,
        "master-bind-host": args.bind,
        "master-bind-port": args.master_port,
        "master-port": args.master_port,
    }
    command = [
        sys.executable,
        "-m",
        "locust",
        "--headless",
        "--only-summary",
        *["--master"] * bool(args.expect_workers),
    ]
    run = subprocess.run(
        [*command, *(f"--{key}={value}" for key, value in options.items() if value is not None)],
        capture_output=True,
        text=True,
    )
    if not results.exists():
        sys.exit(f"Locust failed:\n{run.stderr}")
    figures = json.loads(results.read_text())
    return rows(f"{rate:g}/s" if rate else f"{users} users", figures, args.duration, args.hourly_price), figures[
        "errors"
    ]


def search(passes: Callable[[float], bool], start: float) -> float | None:
    """Double the rate until it fails, then close in. The highest rate that passed, if any did."""
    passed, failed, rate = None, None, start
    for _ in range(_SEARCH_STEPS):
        passed, failed = (rate, failed) if passes(rate) else (passed, rate)
        rate = float(f"{(passed + failed) / 2 if passed and failed else 2 * rate if passed else rate / 2:.3g}")
        if rate < 1 or (passed and failed and failed <= _SEARCH_PRECISION * passed):
            break
    return passed


def _check_server(url: str) -> None:
    try:
        urllib.request.urlopen(f"{url}/ping", timeout=10).close()
    except urllib.error.HTTPError:
        return  # a proxy may hide /ping
    except (OSError, ValueError) as error:
        sys.exit(
            f"error: nothing answers at {url} ({getattr(error, 'reason', error)}). Start a server with `make serve`."
        )


def main() -> int:
    args = _arguments()
    try:
        saved = args.baseline and list(csv.DictReader(args.baseline.read_text("utf-8-sig").splitlines()))
        if args.baseline and not (saved and {"qps", "p50_ms", "p95_ms", "p99_ms"} <= saved[0].keys()):
            sys.exit(f"error: {args.baseline} is not the summary.csv of a load test")
    except (OSError, UnicodeDecodeError) as error:
        sys.exit(f"error: cannot read the baseline: {error}")
    _check_server(args.url)
    args.out.mkdir(parents=True, exist_ok=True)
    targets = Targets(args.max_p99_ms, args.min_qps, args.max_fallback_share)
    runs: dict[float | None, tuple[list[Row], list[str]]] = {}

    def misses(rate: float | None, wanted: Targets) -> list[str]:
        if rate not in runs:
            print(
                f"Running {args.texts} texts for {args.duration} s" + (f" at {rate:g} a second" if rate else ""),
                flush=True,
            )
            runs[rate] = _run(args, rate, f"locust-{len(runs) + 1}")
        (total, *_), errors = runs[rate]
        behind = rate and total.requests + 1 < _KEPT_UP * rate * args.duration
        return wanted.misses(total) + errors + ([f"the rate of {rate:g} a second was not kept up"] if behind else [])

    rate, notes = args.rate, []
    if args.search:
        best = search(lambda step: not misses(step, replace(targets, min_qps=None)), args.rate or 8)
        notes.append(f"Highest rate within a P99 of {args.max_p99_ms:g} ms: {f'{best:g} a second' if best else 'none'}")
        rate = best or min(step for step in runs if step)
    missed = misses(rate, targets)
    shown = runs[rate][0] + [runs[step][0][0] for step in sorted(filter(None, runs)) if step != rate]
    if saved:
        changes, regressions = compare(shown[0], saved, args.tolerance)
        notes.append(f"Against {args.baseline}: {', '.join(changes)}")
        missed += regressions
    notes += [f"MISSED: {miss}" for miss in missed] or ["All targets met."]
    report.write(args.out, shown, notes, [f"locust-{number + 1}.html" for number in range(len(runs))])
    print(report.table(shown), *notes, f"Report: {args.out / 'report.html'}", sep="\n")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
