"""What a worker does when it is late, or when the model fails."""

import faulthandler
import logging
import os
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cachetools.func import ttl_cache

from laya_core.errors import InputError, SetupError
from laya_core.loop.queue import ReviewQueue
from laya_core.parser import Job, Outcome, Parser

logger = logging.getLogger(__name__)

# A batch this slow is stuck, not busy: it is over a hundred times the usual time on one core.
_STUCK_SECONDS, _STUCK_SECONDS_PER_CHARACTER = 120, 0.1
# A long text is slow even on an idle server, so it may also wait longer.
_WAIT_PER_CHARACTER = 0.02


def allowed_wait(deadline: float, characters: int) -> float:
    """The seconds that a request may wait for a worker before the fallback answers it."""
    return deadline + _WAIT_PER_CHARACTER * characters


def _is_fatal(error: Exception) -> bool:
    """After these the CUDA context is unusable until the process restarts. Running out of memory is not one."""
    return any(sign in str(error) for sign in ("CUDA error", "CUBLAS_STATUS", "CUDNN_STATUS"))


@ttl_cache(ttl=60)
def _log_once_a_minute(message: str) -> None:
    logger.error("%s", message)


def _report(tier: str, error: Exception) -> None:
    # An exception's message may quote the text, so only its class and frames are logged.
    frames = "".join(traceback.format_tb(error.__traceback__))
    _log_once_a_minute(f"The {tier} failed with {type(error).__name__}\n{frames}")
    if _is_fatal(error):
        logger.error("Fatal CUDA error: exiting, so that TorchServe starts a new worker")
        os._exit(1)


def _alone(parser: Parser, job: Job | InputError) -> Outcome | InputError:
    if isinstance(job, InputError):
        return job
    for attempt in (True,) if job.fall_back else (False, True):
        try:
            return next(parser.run([replace(job, fall_back=attempt)]))
        except Exception as error:
            _report("fallback" if attempt else "model", error)
    return InputError("fallback_failed", "neither the model nor the fallback could answer; see the server's log", 500)


def run_batch(parser: Parser, jobs: Sequence[Job | InputError]) -> Iterator[Outcome | InputError]:
    """One result for each job, whatever fails. After a failure each job is tried alone, so none harms another."""
    size = sum(len(job.text) for job in jobs if isinstance(job, Job))
    faulthandler.dump_traceback_later(_STUCK_SECONDS + _STUCK_SECONDS_PER_CHARACTER * size, exit=True)
    done = 0
    try:
        for result in parser.run(jobs):
            done += 1
            yield result
    except Exception as error:
        _report("batch", error)
        yield from (_alone(parser, job) for job in jobs[done:])
    finally:
        faulthandler.cancel_dump_traceback_later()


def queued(queue: ReviewQueue, parser: Parser, job: Job, result: Outcome, rejected: bool) -> Outcome | InputError:
    """A queue that fails costs no answer, but one who asked for the queueing is told."""
    try:
        queue.offer(job.text, result.answer, parser.bundle.schema, rejected)
    except SetupError as error:
        _log_once_a_minute(str(error))
        if rejected:
            return InputError("queue_failed", "the review queue cannot be written; see the server's log", 503)
    return result
