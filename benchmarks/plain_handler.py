"""The usual recipe, to compare with: stock float32 BERT-base in a plain TorchServe handler."""

import logging
import os
from typing import Any

import torch
import transformers
from ts.context import Context
from ts.torch_handler.base_handler import BaseHandler

_BATCH = 16


class PlainHandler(BaseHandler):
    def initialize(self, context: Context) -> None:
        logging.disable(logging.INFO)
        transformers.logging.set_verbosity_error()
        torch.set_num_threads(len(os.sched_getaffinity(0)))
        name, revision = (context.model_yaml_config["handler"][key] for key in ("name", "revision"))
        self.tokeniser = transformers.AutoTokenizer.from_pretrained(name, revision=revision)
        self.model = transformers.AutoModelForSequenceClassification.from_pretrained(name, revision=revision).eval()
        self.initialized = True

    def _types(self, text: str) -> list[int]:
        """Of each different paragraph, sorted by length to spare padding."""
        lines = sorted({line.strip() for line in text.splitlines() if line.strip()}, key=len)
        found = []
        for at in range(0, len(lines), _BATCH):
            batch = self.tokeniser(lines[at : at + _BATCH], padding=True, truncation=True, return_tensors="pt")
            found += self.model(**batch).logits.argmax(1).tolist()
        return found

    @torch.inference_mode()
    def handle(self, data: list[dict[str, Any]], context: Context) -> list[dict[str, list[int]]]:
        return [{"result": self._types(bytes(row["body"]).decode())} for row in data]
