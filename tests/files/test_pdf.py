import pytest
from PIL import Image
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.utils import ImageReader

from laya_core import InputError
from laya_core.files import file_text
from tests.files.made import pdf, pdf_of


def words(canvas):
    canvas.drawString(60, 700, "双方应当保密。")


def scan(canvas):
    canvas.drawImage(ImageReader(Image.new("L", (40, 60), 200)), 0, 0, 595, 842)
    canvas.drawString(400, 20, "扫描软件 创建")


def paragraphs(text):
    return ["".join(line.split()) for line in text.splitlines()]


@pytest.mark.parametrize(("width", "rows", "strokes"), [(250, 9, 1), (300, 14, 2), (370, 11, 1), (470, 12, 3)])
def test_wrapped_pages_give_back_their_paragraphs(lease, width, rows, strokes):
    body = lease.partition("甲方（盖章）")[0]
    assert paragraphs(file_text(pdf_of(body, width, rows, strokes))) == [*paragraphs(body), "内部文件"]


def test_values_drawn_over_a_form_fill_its_blanks():
    def draw(canvas):
        canvas.drawString(60, 680, "押金＿＿＿元。")
        canvas.drawString(60, 700, "甲方：")
        canvas.drawString(60, 660, "电话：")
        canvas.drawString(86, 681, "500000")
        canvas.drawString(105, 700, "陆知远")
        canvas.acroForm.textfield(value="13800001234", x=98, y=655, width=100, height=18, fontSize=12, borderWidth=0)

    assert paragraphs(file_text(pdf(draw))) == ["甲方：陆知远", "押金500000元。", "电话：13800001234"]


def test_columns_stay_whole_and_a_watermark_is_left_out():
    def draw(canvas):
        for left, side in ((60, "甲"), (320, "乙")):
            canvas.drawString(left, 700, f"{side}方：{side}公司")
            canvas.drawString(left, 680, f"代表：{side}某")
        canvas.rotate(30)
        canvas.drawString(400, 540, "仅供审阅")

    assert file_text(pdf(draw)) == "甲方：甲公司\n代表：甲某\n乙方：乙公司\n代表：乙某"


def test_a_page_turned_on_its_side():
    def draw(canvas):
        canvas.rotate(90)
        canvas.drawString(60, -100, "第一条 标的")
        canvas.drawString(60, -120, "第二条 价款")

    assert file_text(pdf(draw)) == "第一条 标的\n第二条 价款"


def test_characters_drawn_one_by_one_need_no_font_on_the_host():
    def draw(canvas):
        for at, char in enumerate("押金一一付清。"):
            canvas.drawString(60 + 12 * at, 700, char)

    assert file_text(pdf(draw)) == "押金一一付清。"


def test_a_file_that_only_forbids_editing_opens():
    assert file_text(pdf(words, encrypt=StandardEncryption("", "owner", canModify=0))) == "双方应当保密。"


@pytest.mark.parametrize(
    ("data", "code", "cause"),
    [
        (pdf(scan, scan), "scanned_file", "is a scan"),
        (pdf(words, scan, words), "scanned_file", "on page 2"),
        (pdf(words, encrypt="secret"), "locked_file", "password"),
        (pdf(words)[:200], "damaged_file", "cut short"),
        (pdf(*[words] * 501), "file_too_large", "500 pages"),
    ],
    ids=range(5),
)
def test_refusals(data, code, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        file_text(data)
    assert refusal.value.code == code
