"""The schema for a training run: given, taken from the starting model, or inferred from the labels."""

from collections import Counter
from collections.abc import Sequence

from laya_core.errors import SetupError
from laya_core.model.bundle import SCHEMA, Bundle
from laya_core.schema import NAME, Raw, extended, read_raw
from laya_core.training.documents import unknown_labels
from laya_core.training.records import Document

_PATHS = 8  # each holds its own slice of the upper layers in memory
_MAX_LABELS = 500


def _inferred(documents: Sequence[Document], name: str) -> Raw:
    types = [name for name, _ in Counter(label[2] for one in documents for label in one.types).most_common()]
    fields = sorted({label[2] for one in documents for label in one.fields})
    if len(types) + len(fields) > _MAX_LABELS:
        raise SetupError(f"the data has {len(types) + len(fields):,} different labels; the limit is {_MAX_LABELS}")
    raw: Raw = {
        "name": name if NAME.fullmatch(name) else "model",
        "split": any(one.types and not one.whole_type for one in documents),
    }
    paths = {names[0]: names for at in range(_PATHS) if (names := types[at::_PATHS])}
    raw |= {"paths": paths} if paths else {}
    return raw | {"fields": {field: {"tagged": True, "exact": True} for field in fields}}


def run_schema(documents: Sequence[Document], given: Raw, start: Bundle | None, name: str) -> Raw:
    """What `given` leaves out comes from `start` if both are for the same job, and else from `documents`."""
    if start and given.get("name", start.schema.name) == start.schema.name:
        misfits = sum(1 for _ in unknown_labels(documents, start.schema))
        if 2 * misfits < len(documents):  # a few are mistakes to report, not another job
            return extended(read_raw(start.folder / SCHEMA), given)
    return _inferred(documents, name) | given
