"""ICC profiles for the colour spaces that files name without embedding one."""

import functools
import struct

import numpy as np

Primaries = tuple[float, ...]
"""The chromaticities (x, y) of white, red, green and blue, in a row."""

D65 = (0.3127, 0.3290)
REC_709: Primaries = (*D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
CICP_PRIMARIES: dict[int, tuple[str, Primaries]] = {
    1: ("Rec. 709", REC_709),
    9: ("Rec. 2020", (*D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046)),
    11: ("DCI-P3", (0.314, 0.351, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060)),
    12: ("Display P3", (*D65, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060)),
}
LINEAR, SRGB, PQ, HLG = 8, 13, 16, 18

D50_XYZ = np.array([0.9642, 1.0, 0.8249])
BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])
LEVELS = np.linspace(0, 1, 1024)
PAPER_WHITE_NITS = 203  # ITU-R BT.2408
HLG_PEAK_NITS = 1000
KNEE = 0.5  # Light below this share of paper white is left as it is.


def rgb_profile(name: str, primaries: Primaries, curve: float | np.ndarray) -> bytes:
    """A version 2 matrix profile. `curve` is a gamma, or the light at evenly spaced levels."""
    x, y = np.reshape(primaries, (4, 2)).T
    white, colourants = np.split(np.array([x / y, np.ones(4), (1 - x - y) / y]), [1], axis=1)
    adapt = np.linalg.inv(BRADFORD) @ np.diag(BRADFORD @ D50_XYZ / (BRADFORD @ white.ravel())) @ BRADFORD
    matrix = adapt @ colourants * np.linalg.solve(colourants, white).T
    table = np.rint(curve * 65535 if isinstance(curve, np.ndarray) else [curve * 256]).astype(">u2")
    tags = {
        b"desc": struct.pack(">4s4xI", b"desc", len(name) + 1) + name.encode() + bytes(79),
        b"cprt": b"text\0\0\0\0No copyright\0",
        b"wtpt": b"XYZ \0\0\0\0" + _fixed(D50_XYZ),
    }
    for channel, column in zip((b"r", b"g", b"b"), matrix.T, strict=True):
        tags[channel + b"XYZ"] = b"XYZ \0\0\0\0" + _fixed(column)
        tags[channel + b"TRC"] = struct.pack(">4s4xI", b"curv", len(table)) + table.tobytes()
    index, body, start = b"", b"", 132 + 12 * len(tags)
    for tag, content in tags.items():
        index += struct.pack(">4sII", tag, start + len(body), len(content))
        body += content + bytes(-len(content) % 4)
    header = struct.pack(
        ">I4xI12s6H4s28x", start + len(body), 0x02400000, b"mntrRGB XYZ ", 2025, 1, 1, 0, 0, 0, b"acsp"
    )
    return (header + _fixed(D50_XYZ)).ljust(128, b"\0") + struct.pack(">I", len(tags)) + index + body


def _fixed(numbers: np.ndarray) -> bytes:
    return np.rint(numbers * 65536).astype(">i4").tobytes()


def is_hdr(cicp: tuple[int, int] | None) -> bool:
    return cicp is not None and cicp[1] in (PQ, HLG)


@functools.cache
def cicp_profile(cicp: tuple[int, int]) -> bytes | None:
    """None for sRGB. An HDR curve comes tone-mapped, so every conversion out of HDR, and into it, is an ICC one."""
    name, primaries = CICP_PRIMARIES.get(cicp[0], CICP_PRIMARIES[1])
    if is_hdr(cicp):
        return rgb_profile(f"{name} HDR, tone-mapped", primaries, _tone_mapped(_nits(cicp[1])))
    if cicp[1] == LINEAR:
        return rgb_profile(f"{name} linear", primaries, 1.0)
    # Viewers show stills with a video curve as they show sRGB.
    return None if primaries == REC_709 else rgb_profile(name, primaries, SRGB_CURVE)


def _nits(transfer: int) -> np.ndarray:
    """The light at each level, by ITU-R BT.2100."""
    if transfer == PQ:
        power = LEVELS ** (1 / 78.84375)
        return 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)
    scene = np.where(LEVELS <= 0.5, LEVELS**2 / 3, (np.exp((LEVELS - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return HLG_PEAK_NITS * scene**1.2


def _tone_mapped(nits: np.ndarray) -> np.ndarray:
    light = nits / PAPER_WHITE_NITS
    excess = np.maximum(light - KNEE, 0)
    return np.minimum(light, KNEE) + (1 - KNEE) * excess / (excess + 1 - KNEE)


SRGB_CURVE = np.where(LEVELS <= 0.04045, LEVELS / 12.92, ((LEVELS + 0.055) / 1.055) ** 2.4)
ADOBE_GAMMA = 563 / 256
ADOBE_RGB = rgb_profile("Compatible with Adobe RGB (1998)", (*D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06), ADOBE_GAMMA)
PROPHOTO_RGB = rgb_profile("ROMM RGB", (0.3457, 0.3585, 0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001), 1.8)
