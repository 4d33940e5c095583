import json
import shutil

import pytest

from laya_core import SetupError
from laya_core.model import bundle as bundles
from laya_core.model.bundle import SHIPPED, Bundle
from laya_core.schema import DEFAULT_SCHEMA
from laya_core.text.normalise import normalise


@pytest.fixture
def copy(bundle, tmp_path):
    for name in (*bundles.FILES, bundles.VOCABULARY):
        shutil.copyfile(bundle.folder / name, tmp_path / name)
    (tmp_path / bundles.MERGED).symlink_to(bundle.folder / bundles.MERGED)
    return tmp_path


def edit(path, old, new):
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


def test_the_shipped_bundle_is_small_and_has_the_current_schema():
    assert {path.name for path in SHIPPED.iterdir()} == set(bundles.FILES)
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 25e6
    assert (SHIPPED / bundles.SCHEMA).read_bytes() == DEFAULT_SCHEMA.read_bytes()


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        (bundles.VOCABULARY, "[unused7]", "[other]", "another vocabulary"),
        (bundles.SCHEMA, "[payment, guarantee]", "[guarantee, payment]", "another schema"),
        (bundles.SCHEMA, "kinds: [email]", "kinds: [fax]", "unknown kinds"),
        (bundles.MANIFEST, '"format": 1', '"format": 99', "format 99"),
        (bundles.MANIFEST, "{", "", "not a model bundle"),
    ],
)
def test_a_mismatch_is_refused(copy, name, old, new, message):
    edit(copy / name, old, new)
    with pytest.raises(SetupError, match=message):
        Bundle.open(copy)


def test_another_normaliser_is_refused(copy, monkeypatch):
    monkeypatch.setattr(bundles, "normalise", lambda text: normalise(text.replace("萬", "卍")))
    with pytest.raises(SetupError, match="another normaliser"):
        Bundle.open(copy)


def test_the_review_threshold_may_be_edited(copy):
    edit(copy / bundles.SCHEMA, "review_below: 0.7", "review_below: 0.9")
    opened = Bundle.open(copy)
    assert opened.schema.review_below == 0.9
    assert opened.name.startswith(json.loads((copy / bundles.MANIFEST).read_bytes())["version"] + "+")
