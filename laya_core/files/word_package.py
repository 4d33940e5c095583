"""The XML parts of a .docx."""

import io
import posixpath
import zipfile

from lxml import etree

from laya_core.files.refusals import MAX_TAGS, MAX_UNPACKED_BYTES, too_large, unsupported

type Element = etree._Element


def name_of(element: Element) -> str:
    """Without its namespace, which differs in Strict files."""
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element, name: str) -> str | None:
    return element.get(f"{str(element.tag).partition('}')[0]}}}{name}")


def child(element: Element | None, *path: str) -> Element | None:
    for name in path:
        element = None if element is None else next(element.iterchildren(f"{{*}}{name}"), None)
    return element


def value(element: Element | None, *path: str) -> str | None:
    found = child(element, *path)
    return None if found is None else attribute(found, "val")


def is_on(element: Element | None) -> bool:
    """A toggle is on when it is present, unless it says otherwise."""
    return element is not None and attribute(element, "val") not in ("0", "false", "off", "none")


class Package:
    def __init__(self, data: bytes) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._unpacked = self._tags = 0
        main = self._targets("", "officeDocument")
        if not main or name_of(document := self._part(main[0])) != "document":
            raise unsupported("a spreadsheet, slides, OFD or another zip archive")
        self._main, self.document = main[0], document

    def _part(self, name: str) -> Element:
        entry = self._archive.getinfo(name)
        self._unpacked += entry.file_size
        if self._unpacked > MAX_UNPACKED_BYTES:
            raise too_large(f"unpacks to over {MAX_UNPACKED_BYTES >> 20} MB of text and formatting")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack without a bound
            raise zipfile.BadZipFile
        with self._archive.open(entry) as stream:
            xml = stream.read(entry.file_size + 1)  # a plain read would first unpack all that a false size hides
        self._tags += xml.count(b"<")
        if self._tags > MAX_TAGS:
            raise too_large(f"has over {MAX_TAGS:,} XML tags of text and formatting")
        parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
        return etree.fromstring(xml, parser)

    def _targets(self, source: str, relation: str) -> list[str]:
        folder, name = posixpath.split(source)
        index, present = posixpath.join(folder, "_rels", f"{name}.rels"), set(self._archive.namelist())
        links = self._part(index) if index in present else ()
        targets = [link.get("Target", "") for link in links if link.get("Type", "").endswith(f"/{relation}")]
        paths = [posixpath.normpath(posixpath.join("/", folder, target)).lstrip("/") for target in targets]
        return [path for path in paths if path in present]

    def related(self, relation: str) -> list[Element]:
        """The document's styles, numbering, headers and the like."""
        return [self._part(name) for name in sorted(set(self._targets(self._main, relation)))]
