"""Findings come from arithmetic and check digits on what the text says, never from the model."""

from collections.abc import Sequence

from laya_core.checks.finding import Finding
from laya_core.checks.literals import amount_mismatches, faulty_literals
from laya_core.mentions import Mention

__all__ = ["Finding", "check"]


def check(text: str, found: Sequence[Mention], twins: Sequence[tuple[int, int]]) -> list[Finding]:
    findings = [*faulty_literals(text, found), *amount_mismatches(found, twins)]
    return sorted(findings, key=lambda finding: finding.spans)
