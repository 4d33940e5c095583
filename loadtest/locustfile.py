"""The Locust user. `python -m loadtest` runs it; so does `locust -f loadtest/locustfile.py`."""

import json
import os
import random
import time
from pathlib import Path
from typing import Any

from locust import FastHttpUser, events, task
from locust.env import Environment
from locust.runners import WorkerRunner

from loadtest.texts import PROFILES, sample

_PATH = "/predictions/contract_parser"


@events.init_command_line_parser.add_listener
def _options(parser: Any) -> None:
    parser.add_argument("--texts", choices=list(PROFILES), default="mix")
    parser.add_argument(
        "--interval", type=float, default=0.0, help="seconds between one user's requests; 0 is closed-loop"
    )
    parser.add_argument("--results", default="", include_in_web_ui=False, help="a JSON file for the final figures")


@events.init.add_listener
def _save_results_at_exit(environment: Environment, **_: Any) -> None:
    def save(**_: Any) -> None:
        stats, options = environment.stats, environment.parsed_options
        if options and options.results and not isinstance(environment.runner, WorkerRunner):
            entries = {
                entry.name: {
                    "requests": entry.num_requests,
                    "failures": entry.num_failures,
                    "times": entry.response_times,
                }
                for entry in stats.entries.values()
            }
            seconds = (stats.last_request_timestamp or 0) - stats.start_time
            errors = [
                f"{error.occurrences} x {error.name}: {error.parse_error(error.error)}"
                for error in stats.errors.values()
            ]
            Path(options.results).write_text(json.dumps({"seconds": seconds, "entries": entries, "errors": errors}))

    events.quit.add_listener(save)


class ContractUser(FastHttpUser):
    network_timeout = 120.0
    insecure = False

    def on_start(self) -> None:
        self._rng = random.Random()  # unseeded, or a second run would time the cache
        self._interval = self.environment.parsed_options.interval
        self._due = time.monotonic() + self._rng.random() * self._interval
        self._headers = {"Content-Type": "application/json"}
        if keys := os.environ.get("CONTRACT_PARSER_API_KEY", "").split():
            self._headers["Authorization"] = f"Bearer {keys[0]}"
        time.sleep(self.wait_time())

    def wait_time(self) -> float:
        return max(0.0, self._due - time.monotonic())

    @task
    def predict(self) -> None:
        request = sample(self.environment.parsed_options.texts, self._rng)
        # At a fixed rate, latency counts from when the request was due. Otherwise a slow server would be spared load.
        late = max(0.0, time.monotonic() - self._due) if self._interval else 0.0
        self._due += self._interval
        body: Any = request.body  # Locust takes bytes, though its annotations do not say so
        with self.client.request(
            "POST", _PATH, data=body, headers=self._headers, name=request.kind, catch_response=True
        ) as response:
            response.request_meta["response_time"] += 1000 * late
            if fault := request.fault(response.status_code or 0, response.content or b""):
                response.failure(fault)
                return
            if response.headers.get("X-Source", "model") != "model":
                response.request_meta["name"] = "fallback"
            response.success()
