"""The stages before the model, shared by parsing and training: text, clauses, literals, markers."""

from dataclasses import dataclass

from laya_core.errors import InputError
from laya_core.markers import Tokeniser, Window
from laya_core.model.inputs import ModelInput
from laya_core.schema import Schema
from laya_core.text.clauses import Clause, one_clause, split_clauses
from laya_core.text.normalise import normalise
from laya_core.values import Literal, document_literals

MAX_CHARACTERS = 500_000
MAX_ITEMS = 50_000  # lines, clauses or literals; this bounds the size of an answer


@dataclass(frozen=True, slots=True)
class MarkedClause:
    clause: Clause
    literals: list[Literal]
    windows: list[Window]

    @property
    def inputs(self) -> list[ModelInput]:
        return [window.input for window in self.windows]


def _within(count: int, limit: int, noun: str) -> None:
    if count > limit:
        raise InputError(
            "text_too_long", f"the text has {count:,} {noun}; the limit is {limit:,}. Send it in parts.", 413
        )


def prepare(text: str, tokeniser: Tokeniser, schema: Schema) -> list[MarkedClause]:
    """At least one clause, or an `InputError`."""
    if not isinstance(text, str):
        raise InputError("text_not_string", f"text must be a string, not {type(text).__name__}")
    _within(len(text), MAX_CHARACTERS, "characters")
    _within(sum(not line.isspace() for line in text.splitlines(keepends=True)), MAX_ITEMS, "lines")
    clauses = (split_clauses if schema.split else one_clause)(normalise(text))
    if not clauses:
        raise InputError("text_empty", "text is empty, or holds only white space and invisible characters")
    _within(len(clauses), MAX_ITEMS, "clauses")
    found = document_literals([clause.body.text for clause in clauses], schema.finders)
    _within(sum(map(len, found)), MAX_ITEMS, "sums, dates and other values")
    return [
        MarkedClause(clause, literals, tokeniser.windows(clause.body.text, literals, clause.prefix))
        for clause, literals in zip(clauses, found, strict=True)
    ]
