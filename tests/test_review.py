import shutil

import pytest
from playwright.sync_api import sync_playwright

from laya_core.report.page import review_page
from laya_core.report.terminal import review_text
from tests.files.made import docx_of
from tests.test_cli import run
from tests.test_contract import PURCHASE


@pytest.fixture(scope="module")
def page():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=program, args=quiet).new_page(offline=True)


def test_findings_are_printed_and_jump_to_their_place(page, tmp_path):
    (tmp_path / "合同.docx").write_bytes(docx_of(PURCHASE))
    result = run("review", "合同.docx", "--device", "cpu", cwd=tmp_path)
    assert (result.returncode, "《民法典》第586条" in result.stdout, "发现 4 个问题" in result.stdout) == (
        0,
        True,
        True,
    )

    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 1280, "height": 500})
    page.goto(address := (tmp_path / "合同.docx.html").as_uri())
    assert page.locator("main p").all_inner_texts() == PURCHASE.splitlines()
    assert page.locator(".field", has_text="0.05%").get_attribute("title") == "违约金：0.0005"
    colours = page.eval_on_selector_all("nav a", "links => links.map(a => getComputedStyle(a).borderLeftColor)")
    assert len(set(colours)) >= 6

    page.get_by_role("link", name="争议条款既允许").click()
    target = page.locator(":target")
    assert target.inner_text().startswith("因本合同发生的争议")
    assert 0 < target.bounding_box()["y"] < 500
    assert page.eval_on_selector_all("a", "links => links.every(a => document.getElementById(a.hash.slice(1)))")
    assert requests == [address]


def test_a_documents_markup_stays_text(page, parser):
    text = '甲方：<b>澄湾"公司</b>\n总价<img src=x>壹万元整（￥1,000.00）{{ 7 * 7 }}\x1b[2J'
    answer = parser.parse(text)
    page.set_content(review_page("<i>a</i>", text, answer).decode())
    assert page.locator("b, i, img").count() == 0
    assert "".join(page.locator("main p").all_text_contents()) == text.replace("\n", "")
    assert "\x1b" not in review_text(text.replace("<img src=x>", "\x1b[2J1234567"), answer)


def test_a_file_that_cannot_be_read_is_explained(tmp_path):
    (tmp_path / "old.doc").write_bytes(b"\xd0\xcf\x11\xe0")
    result = run("review", "old.doc", cwd=tmp_path)
    assert (result.returncode, "save it as .docx" in result.stderr, len(list(tmp_path.iterdir()))) == (1, True, 1)
