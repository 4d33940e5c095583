"""Findings come from arithmetic, check digits and legal limits. A check that lacks an input stays silent."""

from collections.abc import Sequence

from laya_core.checks import blanks, forum, interest, names, payments, terms
from laya_core.checks.custom import check_custom
from laya_core.checks.finding import Finding
from laya_core.checks.literals import amount_mismatches, faulty_literals
from laya_core.contract import Contract
from laya_core.mentions import Mention
from laya_core.schema import Schema

__all__ = ["Finding", "check_contract", "check_custom", "check_literals"]

_CONTRACT_CHECKS = (
    terms.date_order,
    terms.term_mismatch,
    terms.lease_too_long,
    terms.probation_too_long,
    terms.non_compete_too_long,
    payments.installments_mismatch,
    payments.deposit_over_cap,
    interest.interest_over_cap,
    names.party_name_mismatch,
    forum.forum_conflict,
    blanks.blank_left,
)


def check_literals(
    text: str, found: Sequence[Mention], twins: Sequence[tuple[int, int]], schema: Schema
) -> list[Finding]:
    """Values that are wrong in themselves."""
    findings = [*faulty_literals(text, found, schema), *amount_mismatches(found, twins)]
    return sorted(findings, key=lambda finding: finding.spans)


def check_contract(contract: Contract) -> list[Finding]:
    """Terms that contradict each other, or pass a limit of PRC law."""
    return [finding for check in _CONTRACT_CHECKS for finding in check(contract)]
