"""A document read as a contract: its kind, parties, terms and payments. Rules, over what the model found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from laya_core.contract.kinds import contract_kind
from laya_core.contract.parties import Party, link_parties
from laya_core.contract.passages import Passage, passages
from laya_core.contract.schedule import Payment, payment_schedule
from laya_core.contract.terms import Term, stated_terms
from laya_core.fields import Field
from laya_core.mentions import Mention
from laya_core.prepare import MarkedClause
from laya_core.schema import Schema


@dataclass(frozen=True)
class Contract:
    whole: bool  # rather than a clause or two
    kind: str | None
    passages: list[Passage]
    parties: list[Party]
    terms: list[Term]
    schedule: list[Payment]
    summary: Mapping[str, str | None]

    @property
    def total(self) -> Decimal | None:
        stated = self.summary.get("total_amount")
        return Decimal(stated) if stated else None


def read_contract(
    text: str,
    marked: Sequence[MarkedClause],
    types: Sequence[str],
    fields: Sequence[Field],
    found: Sequence[Mention],
    twins: Sequence[tuple[int, int]],
    summary: Mapping[str, str | None],
    schema: Schema,
    whole: bool,
) -> Contract | None:
    """None under a schema that is not about contracts."""
    if not schema.contract_kinds:
        return None
    parts = [part for part in passages(marked, types, fields, found, twins) if part.type not in schema.off_topic]
    kind = contract_kind(summary.get("title"), parts, schema.contract_kinds, whole)
    return Contract(
        whole, kind, parts, link_parties(text, parts), stated_terms(parts), payment_schedule(parts), summary
    )
