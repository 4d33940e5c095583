"""A review as one HTML page, which loads nothing and runs no script."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import jinja2

from laya_core.contract.parties import DETAILS
from laya_core.report import wording

_OUTLINE_CHARACTERS = 14


@dataclass(frozen=True, slots=True)
class Piece:
    """A stretch of a clause that lies in the same field and findings throughout."""

    start: int
    text: str
    field: Mapping[str, Any] | None
    finding: Mapping[str, Any] | None


def _pieces(text: str, answer: Mapping[str, Any]) -> Iterator[list[Piece]]:
    """For each clause. Where marks overlap, the narrowest shows."""
    marks = [((field["start"], field["end"]), "field", field) for field in answer["fields"]]
    marks += [(tuple(span), "finding", finding) for finding in answer["findings"] for span in finding["spans"]]
    marks += [((step["start"], step["end"]), "step", step) for step in answer["payment_schedule"]]
    marks += [((e["start"], e["end"]), "evidence", e) for step in answer.get("decisions", ()) for e in step["evidence"]]
    at: dict[str, list[Any]] = defaultdict(lambda: [None] * len(text))
    for (start, end), kind, mark in sorted(marks, key=lambda mark: mark[0][0] - mark[0][1]):
        at[kind][start:end] = [mark] * (end - start)
    edges = {edge for span, _, _ in marks for edge in span}
    for clause in answer["clauses"]:
        cuts = [clause["start"], *filter(edges.__contains__, range(clause["start"] + 1, clause["end"])), clause["end"]]
        yield [Piece(start, text[start:end], at["field"][start], at["finding"][start]) for start, end in pairwise(cuts)]


def _outline(text: str, clauses: Sequence[Mapping[str, Any]]) -> Iterator[tuple[Mapping[str, Any], str]]:
    """An entry for each heading; and where there is none, for each change of type."""
    last = None
    for clause in clauses:
        if (key := clause["heading"] or clause["type"]) != last:
            opening = text[clause["start"] : min(clause["end"], clause["start"] + 60)]
            is_own = clause["heading"] and clause["heading"] in opening
            words = f"{clause['number'] or ''} {clause['heading']}" if is_own else opening
            yield clause, " ".join(words.split())[:_OUTLINE_CHARACTERS]
        last = key


def review_page(name: str, text: str, answer: Mapping[str, Any]) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined
    )
    page = environment.get_template("page.html").render(
        name=name,
        answer=answer,
        clauses=zip(answer["clauses"], _pieces(text, answer), strict=True),
        outline=_outline(text, answer["clauses"]),
        types=list(dict.fromkeys([*wording.TYPES, *(clause["type"] for clause in answer["clauses"])])),
        details=DETAILS,
        wording=wording,
    )
    return page.encode("utf-8", "replace")
