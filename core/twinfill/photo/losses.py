"""What a file can hold beside its photo, and an export leaves out. Each is said in the same words in any format."""

from collections.abc import Mapping


def those(applying: Mapping[str, object]) -> tuple[str, ...]:
    return tuple(loss for loss, applies in applying.items() if applies)


def _hidden(what: str) -> str:
    return f"Its {what} is left out: it shows what was removed."


GAIN_MAP = "Its HDR gain map is left out, so it will show as its standard version."
DEPTH_MAP = _hidden("depth map")
MATTE = _hidden("portrait matte or other auxiliary picture")
FURTHER_PICTURE = _hidden("preview or second view")
PREVIEW_PAGE = _hidden("preview page")
VIDEO = _hidden("video")
EXTENDED_XMP = "Its extended XMP cannot be read, and is left out."
TRAILER = "The data that follows its image is left out."
FURTHER_FRAMES = "Its further frames are left out: only the first is kept."
LAYERS = "Its Photoshop layers are left out: they show what was removed."
SELECTIONS = "Its saved selections are left out."
UNREADABLE_EXIF = "Its EXIF cannot be read, and is left out."
UNREADABLE_XMP = "Its XMP cannot be read, and is left out."
