"""Editing XMP."""

import re
from collections.abc import Iterator, Mapping
from xml.dom import minidom
from xml.parsers.expat import ExpatError

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
TIFF, EXIF = "http://ns.adobe.com/tiff/1.0/", "http://ns.adobe.com/exif/1.0/"
PHOTOSHOP = "http://ns.adobe.com/photoshop/1.0/"
EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{RDF}"></rdf:RDF></x:xmpmeta>'.encode()
# Matched against a property's namespace followed by its name.
HIDDEN_PICTURE = re.compile(
    r"ns\.google\.com/photos/(dd/|1\.0/(image|depthmap|audio|container|focus)/|1\.0/camera/(MotionPhoto|MicroVideo))"
    r"|(?i:hdr-?gain-?map|pixeldatainfo|depthData|portraitEffectsMatte)"
    r"|/(Thumbnails|PageInfo|HasExtendedXMP|Table_\w+)$|/xap/1\.0/g/img/"
)
BASE64 = re.compile(r"[A-Za-z0-9+/=]+")
PACKET = re.compile(
    rb"(?s)(?:<\?xpacket begin[^>]*>\s*)?<(\w+:(?:xmpmeta|xapmeta|RDF))\b.*?</\1\s*>(?:\s*<\?xpacket end[^>]*>)?"
)
START_TAG = re.compile(rb"""<\w(?:[^"'<>]++|"[^"]*+"|'[^']*+')*+>""")
QUOTED = re.compile(rb""""[^"]*"|'[^']*'""")
CONTROLS = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")
TEXT_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#xD;"})
# A parser turns these into spaces unless they are escaped, and minidom does not escape them before Python 3.13.
ATTRIBUTE_ESCAPES = TEXT_ESCAPES | str.maketrans({'"': "&quot;", "\n": "&#xA;", "\t": "&#x9;"})

DAMAGE = (ExpatError, ValueError, LookupError, RecursionError)
Property = minidom.Attr | minidom.Element


def trimmed(xmp: bytes) -> bytes:
    """Without the stray bytes that cameras leave around the packet and in it, which XML does not allow."""
    xmp = CONTROLS.sub(b"", xmp)
    return match[0] if (match := PACKET.search(xmp)) else xmp.strip()


def parse(xmp: bytes) -> minidom.Document:
    def keep_breaks(value: re.Match[bytes]) -> bytes:
        return value[0].replace(b"\r", b"&#xD;").replace(b"\n", b"&#xA;").replace(b"\t", b"&#x9;")

    return minidom.parseString(START_TAG.sub(lambda tag: QUOTED.sub(keep_breaks, tag[0]), xmp))


def serialise(document: minidom.Document) -> bytes:
    return "".join(map(_markup, document.childNodes)).encode()


def remove_pictures(document: minidom.Document) -> bool:
    """And the pointers to pictures beside it. Gives whether there were any."""
    found = [item for item in properties(document) if HIDDEN_PICTURE.search(_name(item)) or _is_base64(text_of(item))]
    for item in found:
        remove(item)
    return bool(found)


def correct(document: minidom.Document, facts: Mapping[str, object]) -> bool:
    """Set those of these properties that it has, by namespace and name; None removes one. Gives whether any changed."""
    stated = [item for item in properties(document) if _name(item) in facts and text_of(item)]
    wrong = [item for item in stated if text_of(item) != str(facts[_name(item)])]
    for item in wrong:
        if facts[_name(item)] is None:
            remove(item)
        else:
            set_text(item, str(facts[_name(item)]))
    return bool(wrong)


def merged(xmp: bytes, other: bytes) -> bytes:
    """With the descriptions in `other` before its own."""
    document, addition = parse(xmp or EMPTY), parse(other)
    root = document.getElementsByTagNameNS(RDF, "RDF")[0]
    for description in list(addition.getElementsByTagNameNS(RDF, "RDF")[0].childNodes):
        if isinstance(description, minidom.Element):
            for outer in (_owner(description), addition.documentElement):  # It may rely on their namespaces.
                for name, value in outer.attributes.items() if outer else ():
                    if name.startswith("xmlns:") and not description.hasAttribute(name):
                        description.setAttribute(name, value)
            root.insertBefore(description, root.firstChild)
    return serialise(document)


def packet_of(descriptions: str) -> bytes:
    return EMPTY.replace(b"</rdf:RDF>", descriptions.encode() + b"</rdf:RDF>")


def shortened(xmp: bytes, length: int) -> tuple[bytes, list[str]]:
    """Cut to `length` by leaving out the longest properties; also gives their names."""
    document, names = parse(xmp), []
    outermost = [item for item in properties(document) if getattr(_owner(item).parentNode, "localName", "") == "RDF"]
    outermost.sort(key=lambda item: len(item.value if isinstance(item, minidom.Attr) else _markup(item)))
    while len(xmp := serialise(document)) > length and outermost:
        names.append(outermost[-1].nodeName or "")
        remove(outermost.pop())
    return xmp if len(xmp) <= length else b"", names


def properties(root: minidom.Document | minidom.Element) -> Iterator[Property]:
    for element in root.getElementsByTagName("*"):
        is_top = isinstance(element.parentNode, minidom.Document)
        if not is_top and (element.namespaceURI != RDF or element.localName == "li"):
            yield element
        for attribute in element.attributes.values():
            if attribute.prefix not in (None, "xmlns", "xml", "rdf"):
                yield attribute


def text_of(item: Property) -> str:
    if isinstance(item, minidom.Attr):
        return item.value
    return "".join(node.data for node in item.childNodes if isinstance(node, minidom.Text)).strip()


def set_text(item: Property, text: str) -> None:
    for node in [item] if isinstance(item, minidom.Attr) else item.childNodes[:1]:
        node.nodeValue = text


def remove(item: Property) -> None:
    if isinstance(item, minidom.Attr):
        _owner(item).removeAttributeNode(item)
    else:
        _owner(item).removeChild(item)


def _name(item: Property) -> str:
    return f"{item.namespaceURI}{item.localName}"


def _is_base64(text: str) -> bool:
    words = text.split()
    return len(text) > 400 and len(text) > 50 * len(words) and all(map(BASE64.fullmatch, words))


def _owner(item: Property) -> minidom.Element:
    owner = item.ownerElement if isinstance(item, minidom.Attr) else item.parentNode
    assert isinstance(owner, minidom.Element)
    return owner


def _markup(node: minidom.Node) -> str:
    if isinstance(node, minidom.Text):
        return node.data.translate(TEXT_ESCAPES)
    if not isinstance(node, minidom.Element):
        return node.toxml()
    attributes = "".join(f' {name}="{value.translate(ATTRIBUTE_ESCAPES)}"' for name, value in node.attributes.items())
    content = "".join(map(_markup, node.childNodes))
    return f"<{node.tagName}{attributes}" + (f">{content}</{node.tagName}>" if content else "/>")
