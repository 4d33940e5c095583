"""On PYTHONPATH, this makes a worker's model raise the text of the file $MODEL_FAULT_FILE while that file exists."""

import os
import sys
from pathlib import Path
from typing import Any

if any(argument.endswith("model_service_worker.py") for argument in sys.orig_argv):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    _run, _fault = onnxruntime.InferenceSession.run, Path(os.environ["MODEL_FAULT_FILE"])

    def _failing_run(*arguments: Any) -> Any:
        if not _fault.exists():
            return _run(*arguments)
        message = _fault.read_text("utf-8")
        if "CUDA" in message:  # it strikes once: the next worker must be able to load
            _fault.unlink()
        raise RuntimeError(message)

    onnxruntime.InferenceSession.run = _failing_run
