"""The user's own Python: validators for markers, and checks.

A schema names a function but never a module, so opening a bundle runs no code.
"""

import runpy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stdnum import ean, iban, luhn
from stdnum.iso7064 import mod_11_2, mod_11_10, mod_97_10

from laya_core.errors import SetupError

VALIDATORS: dict[str, Callable[[str], bool]] = {
    "luhn": luhn.is_valid,
    "ean": ean.is_valid,
    "iban": iban.is_valid,
    "mod_11_2": mod_11_2.is_valid,
    "mod_11_10": mod_11_10.is_valid,
    "mod_97_10": mod_97_10.is_valid,
}
_CHECK_PREFIX = "check_"


@dataclass(frozen=True)
class Hooks:
    functions: Mapping[str, Callable[..., Any]] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> "Hooks":
        try:
            defined = runpy.run_path(str(path))
        except Exception as error:
            raise SetupError(f"cannot load the hooks in {path}: {type(error).__name__}: {error}") from error
        return cls({name: value for name, value in defined.items() if callable(value)})

    def validator(self, name: str | None) -> Callable[[str], bool] | None:
        return self.functions.get(name) or VALIDATORS.get(name) if name else None

    @property
    def checks(self) -> list[Callable[..., Any]]:
        return [function for name, function in self.functions.items() if name.startswith(_CHECK_PREFIX)]
