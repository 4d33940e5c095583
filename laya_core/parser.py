"""The parser, from text to answer."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from laya_core.answer import Answer, answer
from laya_core.engines import Engine, choose_device, load_engine, read_clauses
from laya_core.errors import InputError
from laya_core.markers import Tokeniser
from laya_core.model.bundle import SHIPPED, VOCABULARY, Bundle
from laya_core.prepare import MarkedClause, prepare

_GROUP_CHARACTERS = 100_000  # texts share model batches up to this much, which bounds memory


class Parser:
    """Safe to share between threads."""

    def __init__(self, bundle: Bundle, engine: Engine) -> None:
        self.bundle = bundle
        self.engine = engine
        self._tokeniser = Tokeniser(bundle.folder / VOCABULARY)
        self._calibration = bundle.calibration()

    @classmethod
    def load(
        cls, model: str | os.PathLike[str] | None = None, *, device: str = "auto", threads: int | None = None
    ) -> "Parser":
        """Load the shipped model, or the bundle in the folder `model`. `device` is auto, cpu, cuda or cuda:N."""
        chosen = choose_device(device)
        bundle = Bundle.open(Path(model) if model else SHIPPED)
        return cls(bundle, load_engine(bundle, chosen, threads))

    @property
    def device(self) -> str:
        return self.engine.description

    def parse(self, text: str) -> Answer:
        """Raises `InputError` for a text that is empty or past a limit."""
        (result,) = self.parse_many([text])
        if isinstance(result, InputError):
            raise result
        return result

    def parse_many(self, texts: Iterable[str | InputError]) -> Iterator[Answer | InputError]:
        """Each text's answer, or the error that refuses it, in order. Faster than `parse` on each.

        An error among `texts` passes through, so that a caller's own refusals keep their place.
        """
        group: list[tuple[str, list[MarkedClause]] | InputError] = []
        size = 0
        for text in texts:
            try:
                if isinstance(text, InputError):
                    raise text
                group.append((text, prepare(text, self._tokeniser)))
                size += len(text)
            except InputError as error:
                group.append(error)
            if size >= _GROUP_CHARACTERS:
                yield from self._answers(group)
                group, size = [], 0
        yield from self._answers(group)

    def _answers(self, group: Sequence[tuple[str, list[MarkedClause]] | InputError]) -> Iterator[Answer | InputError]:
        readings = iter(
            read_clauses(self.engine, [item for entry in group if isinstance(entry, tuple) for item in entry[1]])
        )
        for entry in group:
            if isinstance(entry, InputError):
                yield entry
            else:
                text, marked = entry
                own = [next(readings) for _ in marked]
                yield answer(text, marked, own, self.bundle.schema, self._calibration, self.bundle.name)
