"""The checks that a schema declares, and those of the user's hooks."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal, InvalidOperation

from laya_core.checks.finding import Finding
from laya_core.fields import Field
from laya_core.schema import CheckSpec, Schema
from laya_core.text.clauses import Span


def _fails(value: str, spec: CheckSpec) -> bool:
    if spec.matches and not re.fullmatch(spec.matches, value):
        return True
    with contextlib.suppress(InvalidOperation):  # limits say nothing of a value that is no number
        number = Decimal(value)
        too_low = spec.at_least is not None and number < Decimal(str(spec.at_least))
        return too_low or (spec.at_most is not None and number > Decimal(str(spec.at_most)))
    return False


def check_custom(text: str, fields: Sequence[Field], schema: Schema, opening: Span, whole: bool) -> Iterator[Finding]:
    """A field that a `whole` document lacks is reported at its `opening`."""
    for code, spec in schema.checks.items():
        named = [field for field in fields if field.name == spec.field]
        spans = [field.span for field in named if field.value and _fails(field.value, spec)]
        for span in [opening] if spec.required and whole and not named else spans:
            yield Finding(code, spec.message, (span,), spec.basis, spec.severity)
    for check in schema.hooks.checks:
        for finding in check(text, fields) or ():
            spans = [(start, end) for start, end in finding.spans] or [opening]
            yield Finding(finding.code, finding.message, tuple(spans), finding.basis, finding.severity)
