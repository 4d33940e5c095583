"""The stages before the model, shared by parsing and training: text, clauses, literals, markers."""

from dataclasses import dataclass

from laya_core.markers import Tokeniser, Window
from laya_core.text.clauses import Clause, split_clauses
from laya_core.text.normalise import normalise
from laya_core.values import Literal, document_literals


@dataclass(frozen=True, slots=True)
class MarkedClause:
    clause: Clause
    literals: list[Literal]
    windows: list[Window]


def prepare(text: str, tokeniser: Tokeniser) -> list[MarkedClause]:
    clauses = split_clauses(normalise(text))
    found = document_literals([clause.body.text for clause in clauses])
    return [
        MarkedClause(clause, literals, tokeniser.windows(clause.body.text, literals, clause.prefix))
        for clause, literals in zip(clauses, found, strict=True)
    ]
