"""Turn Chinese contracts and insurance claims into checked, structured JSON."""

import importlib
from typing import TYPE_CHECKING

from laya_core.errors import InputError, SetupError

if TYPE_CHECKING:
    from laya_core.answer import Answer
    from laya_core.checks import Finding
    from laya_core.fields import Field
    from laya_core.parser import Parser

__all__ = ["Answer", "Field", "Finding", "InputError", "Parser", "SetupError"]

# Imported on first use, so that the model and its CUDA engine need nothing but torch and NumPy.
_MODULES = {"Answer": "answer", "Field": "fields", "Finding": "checks", "Parser": "parser"}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
