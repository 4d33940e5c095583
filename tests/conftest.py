from pathlib import Path

import pytest

from benchmarks import rig
from laya_core import Parser
from laya_core.markers import Tokeniser
from laya_core.model.bundle import VOCABULARY, Bundle
from laya_core.serving.archive import build_archive
from tests.tiny import save_tiny_bert


@pytest.fixture(scope="session")
def lease():
    return (Path(__file__).parent / "lease.txt").read_text("utf-8")


@pytest.fixture(scope="session")
def bundle():
    return Bundle.open()


@pytest.fixture(scope="session", autouse=True)
def own_cache(bundle, tmp_path_factory):
    """Keeps the models that tests train out of the user's cache."""
    folder = tmp_path_factory.mktemp("cache")
    (folder / bundle.folder.name).symlink_to(bundle.folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CONTRACT_PARSER_CACHE", str(folder))
        yield


@pytest.fixture(scope="session")
def tokeniser(bundle):
    return Tokeniser(bundle.folder / VOCABULARY)


@pytest.fixture(scope="session")
def parser():
    return Parser.load(device="cpu", cache_mb=0)


@pytest.fixture(scope="session")
def archive(bundle):
    return build_archive(bundle, rig.ROOT / "model_store")


@pytest.fixture(scope="session")
def server(archive, tmp_path_factory):
    with rig.server(archive, tmp_path_factory.mktemp("server"), "--device", "cpu") as running:
        yield running


@pytest.fixture(scope="session")
def tiny_bert(bundle, tmp_path_factory):
    return save_tiny_bert(tmp_path_factory.mktemp("checkpoints") / "bert", bundle)


@pytest.fixture(scope="session")
def schema(bundle):
    return bundle.schema
