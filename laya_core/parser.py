"""The parser, from text to answer."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

from laya_core.answer import Answer, Tier, answer
from laya_core.cache import ClauseCache
from laya_core.engines import Engine, choose_device, load_engine
from laya_core.engines.ngrams import NgramEngine
from laya_core.errors import InputError, SetupError
from laya_core.files import file_text, is_file, plain_text, read_bytes
from laya_core.gate import FAST, MODES, Gate
from laya_core.markers import Tokeniser
from laya_core.model.batch import Floats, Reading
from laya_core.model.bundle import CALIBRATION, FALLBACK, SHIPPED, VOCABULARY, Bundle
from laya_core.model.inputs import ModelInput
from laya_core.prepare import MarkedClause, prepare
from laya_core.tables import decisions

CACHE_MEGABYTES = 64
_GROUP_CHARACTERS = 100_000  # texts share model batches up to this much, which bounds memory


@dataclass(frozen=True, slots=True)
class Job:
    text: str
    use_cache: bool = True
    fall_back: bool = False  # answer from n-grams and rules
    extracted: bool = False  # from a Word or PDF file, so the answer carries the text

    @classmethod
    def from_bytes(cls, data: bytes, encoding: str = "utf-8") -> "Job":
        """A .docx, a PDF or plain text."""
        return cls(file_text(data), extracted=True) if is_file(data) else cls(plain_text(data, encoding))


@dataclass(frozen=True, slots=True)
class Grounds:
    """What an answer was drawn from."""

    marked: list[MarkedClause]
    readings: list[list[Reading]]  # of each clause's windows
    second: Floats  # the n-gram model's logits of each clause's type
    tier: Tier


@dataclass(frozen=True, slots=True)
class Outcome:
    answer: Answer
    grounds: Grounds
    seconds: dict[str, float]  # by stage; `model` is this text's share of its batches, by tokens
    cache_hits: int
    cache_misses: int


@dataclass(frozen=True, slots=True)
class _Pending:
    job: Job
    marked: list[MarkedClause]
    second: Floats
    settled: dict[int, list[Reading]]  # by n-grams
    hits: dict[ModelInput, Reading]
    unread: list[ModelInput]
    seconds: float


class Parser:
    """Safe to share between threads."""

    def __init__(self, bundle: Bundle, engine: Engine, cache_mb: float = CACHE_MEGABYTES, mode: str = FAST) -> None:
        if mode not in MODES:
            raise SetupError(f"the mode must be fast or accurate, not {mode!r}")
        self.mode = mode
        self.gate = Gate() if mode == FAST else None
        self.bundle = bundle
        self.engine = engine
        self.cache = ClauseCache(f"{bundle.name} in {engine.precision}", cache_mb)
        self._caching = cache_mb > 0
        self._tokeniser = Tokeniser(bundle.folder / VOCABULARY)
        self._ngrams = NgramEngine(fallback := bundle.tensors(FALLBACK))
        self._model = Tier("model", bundle.name, bundle.tensors(CALIBRATION))
        self._fallback = Tier("fallback", bundle.name, fallback)

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str] | None = None,
        *,
        device: str = "auto",
        threads: int | None = None,
        cache_mb: float = CACHE_MEGABYTES,
        mode: str = FAST,
        schema: str | os.PathLike[str] | None = None,
        hooks: str | os.PathLike[str] | None = None,
    ) -> "Parser":
        """Load the shipped model, or the bundle in the folder `model`. `device` is auto, cpu, cuda or cuda:N.

        In `accurate` mode the network reads every clause; in `fast` mode, those that n-grams cannot settle.
        `schema` is a file that adds to the model's own schema, and `hooks` a Python file; see docs/schemas.md.
        """
        chosen = choose_device(device)
        bundle = Bundle.open(Path(model or SHIPPED), *(Path(name) if name else None for name in (schema, hooks)))
        return cls(bundle, load_engine(bundle, chosen, threads), cache_mb, mode)

    @property
    def device(self) -> str:
        return f"{self.engine.description}, {self.engine.precision}"

    def parse(self, text: str) -> Answer:
        """Raises `InputError` for a text that is empty or past a limit."""
        return self._parse_job(Job(text))

    def parse_file(self, file: str | os.PathLike[str] | bytes) -> Answer:
        """A .docx, a PDF or UTF-8 text, as a path or as its bytes. Raises `InputError` for any other."""
        return self._parse_job(Job.from_bytes(file if isinstance(file, bytes) else read_bytes(file)))

    def _parse_job(self, job: Job) -> Answer:
        (result,) = self.run([job])
        if isinstance(result, InputError):
            raise result
        return result.answer

    def parse_many(self, texts: Iterable[str]) -> Iterator[Answer | InputError]:
        """Each text's answer, or the error that refuses it, in order. Faster than `parse` on each."""
        return (result.answer if isinstance(result, Outcome) else result for result in self.run(map(Job, texts)))

    def run(
        self, jobs: Iterable[Job | InputError], group_characters: int = _GROUP_CHARACTERS
    ) -> Iterator[Outcome | InputError]:
        """An error among `jobs` passes through, so that a caller's own refusals keep their place."""
        group: list[_Pending | InputError] = []
        size = 0
        for job in jobs:
            group.append(entry := job if isinstance(job, InputError) else self._prepare(job))
            size += len(entry.job.text) if isinstance(entry, _Pending) else 0
            if size >= group_characters:
                yield from self._finish(group)
                group, size = [], 0
        yield from self._finish(group)

    def _prepare(self, job: Job) -> _Pending | InputError:
        start = perf_counter()
        try:
            marked = prepare(job.text, self._tokeniser, self.bundle.schema)
        except InputError as error:
            return error
        second = self._ngrams.type_logits([item.inputs for item in marked])
        settled = {}
        if job.fall_back:
            settled = {at: self._ngrams.read_clause(item.inputs, second[at]) for at, item in enumerate(marked)}
        elif self.gate:
            settled = self.gate.settled(marked, second, self._ngrams, self._fallback.calibration, self.bundle.schema)
        wanted = dict.fromkeys(w.input for at, item in enumerate(marked) if at not in settled for w in item.windows)
        hits = {item: hit for item in wanted if self._uses_cache(job) and (hit := self.cache.get(item))}
        unread = [item for item in wanted if item not in hits]
        return _Pending(job, marked, second, settled, hits, unread, perf_counter() - start)

    def _uses_cache(self, job: Job) -> bool:
        return self._caching and job.use_cache and not job.fall_back

    def _finish(self, group: Sequence[_Pending | InputError]) -> Iterator[Outcome | InputError]:
        start = perf_counter()
        inputs = list(dict.fromkeys(item for entry in group if isinstance(entry, _Pending) for item in entry.unread))
        fresh = dict(zip(inputs, self.engine.read(inputs), strict=True)) if inputs else {}
        per_token = (perf_counter() - start) / max(1, sum(len(item.ids) for item in inputs))
        for entry in group:
            yield entry if isinstance(entry, InputError) else self._outcome(entry, fresh, per_token)

    def _outcome(self, entry: _Pending, fresh: dict[ModelInput, Reading], per_token: float) -> Outcome:
        start, job, cached = perf_counter(), entry.job, self._uses_cache(entry.job)
        for item in entry.unread if cached else ():
            self.cache.put(item, fresh[item])
        readings = [
            entry.settled.get(at) or [entry.hits.get(one) or fresh[one] for one in item.inputs]
            for at, item in enumerate(entry.marked)
        ]
        tier = self._fallback if job.fall_back else self._model
        result = answer(job.text, entry.marked, readings, entry.second, schema := self.bundle.schema, tier)
        if schema.tables:
            result["decisions"] = steps = list(decisions(job.text, entry.marked, result["type"], self._ngrams, schema))
            result["summary"] |= {step["name"]: step["value"] for step in steps[1:]}
            result["needs_review"] |= any(step["value"] is None for step in steps)
        if job.extracted:
            result["text"] = job.text
        model = per_token * sum(len(item.ids) for item in entry.unread)
        seconds = {"text": entry.seconds, "model": model, "answer": perf_counter() - start}
        return Outcome(
            result,
            Grounds(entry.marked, readings, entry.second, tier),
            seconds,
            len(entry.hits),
            len(entry.unread) * cached,
        )
