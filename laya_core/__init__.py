"""Turn Chinese contracts and insurance claims into checked, structured JSON."""

from laya_core.answer import Answer
from laya_core.errors import InputError, SetupError
from laya_core.parser import Parser

__all__ = ["Answer", "InputError", "Parser", "SetupError"]
