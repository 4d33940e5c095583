"""Build the self-contained model archive with torch-model-archiver."""

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from laya_core.engines.cpu import graph_file
from laya_core.errors import SetupError
from laya_core.model.bundle import FILES, MERGED, VOCABULARY, Bundle, digest

_PACKAGE = Path(__file__).parents[1]
_STAMP = "build.txt"


def deployment_file(name: str) -> Path:
    """A file at the top of the repository, which a wheel carries under `deploy/`."""
    packaged = _PACKAGE / "deploy"
    return (packaged if packaged.is_dir() else _PACKAGE.parent) / name


MODEL_CONFIG = deployment_file("model_store/model-config.yaml")


def _is_current(archive: Path, stamp: str) -> bool:
    try:
        with zipfile.ZipFile(archive) as contents:
            return contents.read(_STAMP).decode() == stamp
    except (OSError, KeyError, zipfile.BadZipFile):
        return False


def build_archive(bundle: Bundle, store: Path, name: str | None = None) -> Path:
    """Write `store/NAME.mar`, unless it already holds this model and code. The default name is the schema's."""
    name = name or bundle.schema.name
    handler, config = deployment_file("handler/contract_handler.py"), MODEL_CONFIG
    code = [
        path
        for path in sorted([*_PACKAGE.rglob("*.py"), *_PACKAGE.glob("checks/*.yaml")])
        if path.relative_to(_PACKAGE).parts[0] not in ("training", "bulk", "report", "quality", "deploy", "cli")
    ]
    stamp = digest(bundle.name.encode(), *(path.read_bytes() for path in (handler, config, *code)))
    archive = store / f"{name}.mar"
    if _is_current(archive, stamp):
        return archive

    print(f"Building {archive}", file=sys.stderr)
    store.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=store.resolve()) as scratch:
        extra = Path(scratch) / "extra"
        contents = {path.relative_to(_PACKAGE.parent): path for path in code}
        parts = (*FILES, VOCABULARY, MERGED, graph_file(bundle).name)
        contents |= {Path("bundle", part): bundle.folder / part for part in parts}
        contents |= {Path(part): source for part, source in bundle.extras.items()}
        for place, source in contents.items():
            (extra / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, extra / place)
        (extra / _STAMP).write_text(stamp)
        options = {
            "model-name": name,
            "version": bundle.name.partition("+")[0],
            "handler": handler,
            "config-file": config,
            "extra-files": extra.name,  # relative, since the archiver splits this at commas and expands wildcards
            "export-path": scratch,
            "archive-format": "zip-store",
        }
        # The archiver empties $TMPDIR/<model name>, so it gets a folder of its own.
        run = subprocess.run(
            [
                sys.executable,
                "-m",
                "model_archiver.model_packaging",
                *(f"--{option}={value}" for option, value in options.items()),
            ],
            cwd=scratch,
            env=os.environ | {"TMPDIR": scratch},
            capture_output=True,
            text=True,
        )
        if run.returncode:
            raise SetupError(f"torch-model-archiver failed: {run.stderr.strip()}")
        (Path(scratch) / archive.name).replace(archive)
    return archive
