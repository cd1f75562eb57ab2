"""XMP, without the pictures in it or the pointers to pictures beside it."""

import re
from collections.abc import Iterator
from xml.dom import minidom

from twinfill.imaging.boxes import Size

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
TIFF, EXIF = "http://ns.adobe.com/tiff/1.0/", "http://ns.adobe.com/exif/1.0/"
# Matched against a property's namespace followed by its name.
HIDDEN_PICTURE = re.compile(
    r"ns\.google\.com/photos/(dd/|1\.0/(image|depthmap|audio|container|focus)/|1\.0/camera/(MotionPhoto|MicroVideo))"
    r"|(?i:hdr-?gain-?map|pixeldatainfo|depthData|portraitEffectsMatte)"
    r"|/(Thumbnails|PageInfo|HasExtendedXMP|Table_\w+)$|/xap/1\.0/g/img/"
)
BASE64 = re.compile(r"[A-Za-z0-9+/=]+")

Property = minidom.Attr | minidom.Element


def cleaned(xmp: bytes, orientation: int, size: Size) -> bytes:
    """The same bytes if there is nothing to change. Damage shows as xml.parsers.expat.ExpatError."""
    document, changed = _parse(xmp), False
    facts = {f"{TIFF}Orientation": orientation}
    facts |= zip((f"{TIFF}ImageWidth", f"{TIFF}ImageLength"), size, strict=True)
    facts |= zip((f"{EXIF}PixelXDimension", f"{EXIF}PixelYDimension"), size, strict=True)
    for item in list(_properties(document)):
        name, value = f"{item.namespaceURI}{item.localName}", _text_of(item)
        if HIDDEN_PICTURE.search(name) or _is_base64(value):
            _remove(item)
            changed = True
        elif name in facts and value and value != str(facts[name]):
            (item if isinstance(item, minidom.Attr) else item.childNodes[0]).nodeValue = str(facts[name])
            changed = True
    return _serialise(document) if changed else xmp


def shortened(xmp: bytes, length: int) -> tuple[bytes, list[str]]:
    """Cut to `length` by leaving out the longest properties; also gives their names."""
    document, names = _parse(xmp), []
    outermost = [item for item in _properties(document) if getattr(_owner(item).parentNode, "localName", "") == "RDF"]
    outermost.sort(key=lambda item: len(item.value if isinstance(item, minidom.Attr) else item.toxml()))
    while len(xmp := _serialise(document)) > length and outermost:
        names.append(outermost[-1].nodeName or "")
        _remove(outermost.pop())
    return xmp if len(xmp) <= length else b"", names


def _is_base64(text: str) -> bool:
    words = text.split()
    return len(text) > 400 and len(text) > 50 * len(words) and all(map(BASE64.fullmatch, words))


def _parse(xmp: bytes) -> minidom.Document:
    return minidom.parseString(xmp.strip(b"\0 \t\r\n"))


def _serialise(document: minidom.Document) -> bytes:
    return "".join(node.toxml() for node in document.childNodes).encode()


def _properties(document: minidom.Document) -> Iterator[Property]:
    for element in document.getElementsByTagName("*"):
        if element.parentNode is not document and (element.namespaceURI != RDF or element.localName == "li"):
            yield element
        for attribute in element.attributes.values():
            if attribute.prefix not in (None, "xmlns", "xml", "rdf"):
                yield attribute


def _owner(item: Property) -> minidom.Element:
    owner = item.ownerElement if isinstance(item, minidom.Attr) else item.parentNode
    assert isinstance(owner, minidom.Element)
    return owner


def _text_of(item: Property) -> str:
    if isinstance(item, minidom.Attr):
        return item.value
    return "".join(node.data for node in item.childNodes if isinstance(node, minidom.Text)).strip()


def _remove(item: Property) -> None:
    if isinstance(item, minidom.Attr):
        _owner(item).removeAttributeNode(item)
    else:
        _owner(item).removeChild(item)
