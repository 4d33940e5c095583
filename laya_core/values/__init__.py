"""Values that rules can find, read and validate. Each module's `find` takes folded text."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from laya_core.values import (
    accounts,
    credit_codes,
    dates,
    emails,
    id_cards,
    money,
    numbers,
    periods,
    phones,
    plates,
    rates,
)
from laya_core.values.literal import Literal
from laya_core.values.tables import table_prices

__all__ = ["FINDERS", "Finder", "Literal", "document_literals", "find_literals"]

Finder = Callable[[str], Iterable[Literal]]

# Where two kinds claim the same characters, the earlier one wins.
FINDERS: dict[str, Finder] = {
    "email": emails.find,
    "id_card": id_cards.find,
    "credit_code": credit_codes.find,
    "plate": plates.find,
    "date": dates.find,
    "rate": rates.find,
    "money": money.find,
    "phone": phones.find,
    "account": accounts.find,
    "period": periods.find,
    "number": numbers.find,
}


def _with_brackets(literal: Literal, text: str) -> Literal:
    """Widen `2025】年` to `【2025】年`."""
    inside = text[literal.start : literal.end]
    for opening, closing in ("【】", "[]"):
        surplus = inside.count(closing) - inside.count(opening)
        if surplus > 0 and text.endswith(opening, 0, literal.start):
            return replace(literal, start=literal.start - 1)
        if surplus < 0 and text.startswith(closing, literal.end):
            return replace(literal, end=literal.end + 1)
    return literal


def find_literals(text: str, known: Iterable[Literal] = (), finders: Mapping[str, Finder] = FINDERS) -> list[Literal]:
    """The literals of `text`, `known` ones included, in order and without overlaps."""
    taken = bytearray(len(text))
    found = []
    for literal in chain(known, *(find(text) for find in finders.values())):
        literal = _with_brackets(literal, text)
        if not any(taken[literal.start : literal.end]):
            taken[literal.start : literal.end] = b"\1" * (literal.end - literal.start)
            found.append(literal)
    return sorted(found, key=lambda literal: literal.start)


def document_literals(paragraphs: Sequence[str], finders: Mapping[str, Finder] = FINDERS) -> list[list[Literal]]:
    if "money" not in finders:
        return [find_literals(text, (), finders) for text in paragraphs]
    priced = zip(paragraphs, table_prices(paragraphs), strict=True)
    return [find_literals(text, prices, finders) for text, prices in priced]
