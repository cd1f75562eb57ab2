import json
import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from psd_tools import PSDImage

from tests.cli.street import FILL, HOLE, RESTORED, SCENE, TRUTH, WITH_REFERENCE, pixels
from tests.photo.files import STORED, camera_exif, opened, samples_of, save, save_clip, save_tiff
from tests.scenes import covered, make_hole, painting, psnr
from twinfill.engine import Engine
from twinfill.imaging.boxes import Box, Tile
from twinfill.imaging.filters import dilate
from twinfill.inputs import Family
from twinfill.networks.pretrained import DINOV2, DownloadError, ModelStore
from twinfill.photo import icc
from twinfill.photo.profiles import PROPHOTO_RGB
from twinfill.reports import Findings, ObjectKind, SceneObject


@pytest.fixture
def asked(monkeypatch):
    """What the real engine is asked to fill."""
    seen, fill = {}, Engine.fill

    def watched(engine, target, hole, references, **keywords):
        seen.update(hole=hole, references=references, **keywords)
        return fill(engine, target, hole, references, **keywords)

    monkeypatch.setattr(Engine, "fill", watched)
    return seen


def report(street):
    return json.loads((street / "report.json").read_text())


@pytest.mark.parametrize("options", ["", "--no-networks --device cpu"])
def test_a_reference_restores_the_hole_and_nothing_else_changes(twinfill, options):
    assert twinfill(f"{WITH_REFERENCE} -o out.png {options}") == (0, [])
    assert psnr(pixels("out.png"), TRUTH, HOLE) > RESTORED
    assert np.array_equal(pixels("out.png")[~HOLE], TRUTH[~HOLE])


def test_without_a_reference_the_photo_fills_itself(twinfill):
    assert twinfill(f"{FILL} -o out.png") == (0, [])
    assert psnr(covered(TRUTH, HOLE), TRUTH, HOLE) + 3 < psnr(pixels("out.png"), TRUTH, HOLE) < RESTORED


def test_target_and_reference_may_differ_in_format_depth_profile_and_orientation(twinfill, street):
    truth = icc.converted(TRUTH, None, PROPHOTO_RGB, np.uint16)
    save_tiff("Straße 写真.TIF", truth * ~HOLE[..., None], 6, iccprofile=PROPHOTO_RGB)
    save("turned.png", STORED[8](SCENE.shot(1)), format="JPEG", quality=95, exif=camera_exif(8))
    assert twinfill("fill --mask mask.png --ref turned.png -o out.tif", "Straße 写真.TIF") == (0, [])
    result = samples_of(street / "out.tif")
    assert np.array_equal(result[~HOLE], truth[~HOLE])
    assert psnr(result / 257, truth / 257, HOLE) > RESTORED
    assert len(np.unique(result[HOLE])) > 1000


@pytest.mark.parametrize("given", ["--ref layer.png", "--masked-ref spoilt.png spoil.png"])
def test_what_is_transparent_or_masked_in_a_reference_is_never_copied(twinfill, given):
    spoil = make_hole("small", 320, 240)
    save("spoilt.png", spoilt := covered(SCENE.shot(1), spoil))
    save("spoil.png", spoil)
    save("layer.png", np.dstack([spoilt, ~spoil * np.uint8(255)]))
    assert twinfill(f"{FILL} {given} -o out.png").status == 0
    assert np.abs(pixels("out.png") - np.array([255, 0, 255])).max(2).min() > 60


def test_the_photos_own_transparency_is_filled_and_becomes_opaque(twinfill):
    save("cut.png", np.dstack([covered(TRUTH, HOLE), ~HOLE * np.uint8(255)]))
    assert twinfill("fill cut.png --mask alpha --ref other.png -o out.png") == (0, [])
    assert pixels("out.png")[..., 3].min() == 255
    assert psnr(pixels("out.png")[..., :3], TRUTH, HOLE) > RESTORED


def test_an_inverted_mask_that_is_grown_covers_the_halo(twinfill, asked):
    save("tight.png", dilate(~HOLE, 2))
    assert twinfill("fill street.png --mask tight.png --invert-mask --grow 4 --ref other.png -o out.png") == (0, [])
    assert asked["hole"][HOLE].all()
    assert not asked["hole"][~dilate(HOLE, 2)].any()


def test_guidance_reaches_the_engine(twinfill, asked):
    save("keep.png", keep := np.roll(HOLE, 90, axis=1))
    guidance = "--mirror-axis 100,0,100.5,239 --direction 0,10,319,10 --never-copy keep.png --leave-out perspective"
    assert twinfill(f"{FILL} {guidance} -o out.png") == (0, [])
    given = asked["guidance"]
    assert (given.mirror_axis, given.direction) == (((100, 0), (100.5, 239)), ((0, 10), (319, 10)))
    assert given.families == {Family.TRANSLATION, Family.SYMMETRY}
    assert np.array_equal(given.exclude, keep)


def test_the_report_and_the_views_show_every_proposal(twinfill, street):
    assert twinfill(f"{WITH_REFERENCE} -o out.png --report report.json --views new/views") == (0, [])
    found = report(street)
    assert found["hole"]["pixels"] == HOLE.sum()
    assert found["references"][0]["matches"] > 50
    assert sum(proposal["share"] for proposal in found["proposals"]) == pytest.approx(1, abs=0.01)
    assert found["timings"]["total"] >= found["timings"]["fill"] > 0
    assert np.array_equal(pixels("new/views/hole.png") > 0, HOLE)
    left, top, right, bottom = found["hole"]["box"]
    hole, truth = (whole[top:bottom, left:right] for whole in (HOLE, TRUTH))
    for proposal in found["proposals"]:
        weight, confidence = (pixels(f"new/views/{proposal['name']}-{view}.png") for view in ("weight", "confidence"))
        assert weight[hole].mean() / 255 == pytest.approx(proposal["share"], abs=0.03)
        assert confidence.shape == hole.shape
    best = max(found["proposals"], key=lambda proposal: proposal["share"])["name"]
    assert psnr(pixels(f"new/views/{best}-image.png"), truth, hole) > 18
    assert np.array_equal(pixels("new/views/single-photo-families.png").any(2)[hole], hole[hole])


def test_a_proposal_that_is_off_has_no_share(twinfill, street):
    twinfill(f"{WITH_REFERENCE} -o first.png --report report.json")
    best = max(report(street)["proposals"], key=lambda proposal: proposal["share"])
    assert twinfill(f"{WITH_REFERENCE} -o second.png --report report.json --force --off {best['name']}") == (0, [])
    assert best | {"enabled": False, "share": 0} in report(street)["proposals"]
    assert not np.array_equal(pixels("first.png"), pixels("second.png"))


def test_a_swap_takes_the_chosen_reference_whole(twinfill):
    face = make_hole("small", 320, 240)
    for name, colour in (("frown.png", (200, 40, 40)), ("smile.png", (40, 200, 40))):
        save(name, np.where(face[..., None], np.uint8(colour), TRUTH))
    run = twinfill(f"{FILL} --swap --ref frown.png --ref smile.png --solo ref2-swap -o out.png")
    assert run == (0, ["twinfill: swapped from smile.png (ref2-swap)"])
    assert np.median(pixels("out.png")[face], axis=0) == pytest.approx((40, 200, 40), abs=25)


@pytest.mark.parametrize("more", ["", "--ref third.png"])
def test_auto_finds_and_removes_what_only_the_photo_has(twinfill, street, more):
    save("third.png", SCENE.shot(-1))
    status, [line] = twinfill(f"fill street.png --auto --ref other.png {more} -o out.png --report report.json")
    assert (status, line.startswith("twinfill: removed 1 ")) == (0, True)
    assert [each["removed"] for each in report(street)["objects"]] == [True]
    assert psnr(pixels("out.png"), TRUTH, HOLE) > RESTORED
    assert np.array_equal(pixels("out.png")[~dilate(HOLE, 25)], TRUTH[~dilate(HOLE, 25)])


def test_a_dab_keeps_one_of_two_things_whole(twinfill):
    second, dab = np.zeros((2, *HOLE.shape), bool)
    second[20:70, 20:50] = dab[40:44, 30:34] = True
    save("street.png", both := covered(covered(TRUTH, HOLE), second))
    save("third.png", SCENE.shot(-1))
    save("dab.png", dab)
    status, lines = twinfill(
        "fill street.png --auto --keep dab.png --ref other.png --ref third.png --no-networks -o out.png"
    )
    assert (status, lines[0]) == (0, "twinfill: removed 1 other thing; kept 1 other thing")
    assert np.array_equal(pixels("out.png")[second], both[second])
    assert psnr(pixels("out.png"), TRUTH, HOLE) > RESTORED


def test_people_are_removed_with_no_reference(twinfill, monkeypatch):
    box = Box.around(HOLE)
    found = Findings((320, 240), (SceneObject(ObjectKind.PERSON, Tile(box, HOLE[box.slices]), True),))
    monkeypatch.setattr(Engine, "find_people", lambda *_, **__: found)
    assert twinfill("fill street.png --people -o out.png") == (0, ["twinfill: removed 1 person"])
    assert np.array_equal((pixels("out.png") != pixels("street.png")).any(2), HOLE)


def test_each_references_clear_share_is_told(twinfill, street):
    half = np.zeros(HOLE.shape, bool)
    half[:, : round(np.nonzero(HOLE)[1].mean())] = True
    save("half.png", dilate(HOLE, 12) & half)
    save("same.png", TRUTH)
    twinfill(f"{FILL} --masked-ref same.png half.png --ref other.png -o out.png --report report.json")
    shares = [reference["clear"] for reference in report(street)["references"]]
    assert shares == pytest.approx([0.5, 1], abs=0.1)
    assert twinfill.clear[0] == f"twinfill: same.png shows {shares[0]:.0%} of the hole clear"


def test_a_fetch_is_announced_and_offline_nothing_is_fetched(twinfill, refused, monkeypatch):
    def fetch(store, specs, *_):
        fetched.extend(specs)
        raise DownloadError("no network")

    fetched = []
    monkeypatch.setattr(ModelStore, "fetch", fetch)
    assert "DETR" in refused("fill street.png --people --models none --offline -o out.png")
    assert not fetched
    monkeypatch.setattr(Engine, "warm_up", lambda *_: None)
    status, lines = twinfill("prepare --models none")
    assert (status, fetched) == (0, [DINOV2])
    assert lines[0].startswith("twinfill: Fetching facebook/dinov2-small (88 MB)")


def test_references_that_cannot_help_are_named_and_the_rest_fill(twinfill, street):
    save("elsewhere.png", painting(320, 240, seed=5))
    (street / "copy.png").write_bytes((street / "street.png").read_bytes())
    status, lines = twinfill(f"{FILL} --ref copy.png --ref elsewhere.png --ref other.png -o out.png")
    assert status == 0
    assert "copy.png is the photo itself" in lines[0]
    assert "elsewhere.png does not match" in lines[1]
    assert psnr(pixels("out.png"), TRUTH, HOLE) > RESTORED


def test_the_output_options_reach_the_file_and_losses_are_told(twinfill, street):
    save("a.jpg", TRUTH, quality=98, exif=camera_exif())
    save("dot.png", dot := cv2.circle(np.zeros(HOLE.shape, np.uint8), (99, 99), 4, 255, -1))
    fill = "fill a.jpg --mask dot.png"
    assert twinfill(f"{fill} -o b.jpg --quality 30 --strip-metadata") == (
        0,
        ["twinfill: b.jpg: JPEG is lossy, so the whole photo is compressed anew."],
    )
    assert not opened(street / "b.jpg").getexif()
    assert (street / "b.jpg").stat().st_size < (street / "a.jpg").stat().st_size / 3
    twinfill(f"{fill} -o alone.png --fill-only")
    assert np.array_equal(pixels("alone.png")[..., 3], dot)
    twinfill(f"{fill} -o layers.psd")
    assert [layer.name for layer in PSDImage.open("layers.psd")] == ["Original", "Fill 1"]


def test_a_psd_has_the_fill_past_its_mask_and_the_aligned_reference(twinfill, refused):
    missed = np.zeros_like(HOLE)
    missed[130:134, 196:200] = True  # A speck beside the hole.
    save("marked.png", covered(TRUTH, HOLE | missed))
    assert "ends in .psd" in refused(f"{WITH_REFERENCE} --reference-layers -o out.png")
    assert twinfill("fill marked.png --mask mask.png --ref other.png --reference-layers -o out.psd").status == 0
    layers = PSDImage.open("out.psd")
    assert [(each.name, each.visible) for each in layers] == [
        ("Original", True),
        ("Fill 1", True),
        ("other.png", False),
    ]
    fill, reference = (np.zeros_like(TRUTH) for _ in range(2))
    for picture, layer in ((fill, layers[1]), (reference, layers[2])):
        picture[layer.top : layer.bottom, layer.left : layer.right] = np.asarray(layer.topil().convert("RGB"))
    assert psnr(fill, TRUTH, HOLE | missed) > RESTORED
    assert psnr(fill, TRUTH, missed) > 20
    assert psnr(reference, TRUTH, HOLE) > 20


def test_force_lets_the_photo_be_filled_in_place_and_keeps_the_original(twinfill, street):
    before = (street / "street.png").read_bytes()
    status, [line] = twinfill(f"{WITH_REFERENCE} -o street.png --force")
    assert (status, (street / "street (original).png").read_bytes(), "street (original).png" in line) == (
        0,
        before,
        True,
    )
    assert psnr(pixels("street.png"), TRUTH, HOLE) > RESTORED


def test_progress_shows_on_a_terminal(twinfill, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    shown = "".join(twinfill(f"{WITH_REFERENCE} -o out.png").lines)
    assert 0 < shown.index("Reading") < shown.index("Matching") < shown.index("Writing")


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_all_that_is_made_from_a_private_reference_is_private(twinfill, street):
    (street / "other.png").chmod(0o600)
    assert twinfill(f"{WITH_REFERENCE} -o out.psd --views views --report report.json").status == 0
    made = [street / "out.psd", street / "report.json", *(street / "views").iterdir()]
    assert {path.stat().st_mode & 0o777 for path in made} == {0o600}


def test_the_program_prints_no_bare_warning_of_a_decoder(street):
    data = save(street / "a.jpg", TRUTH).read_bytes()
    (street / "a.jpg").write_bytes(data[:-2] + b"stray bytes before the end marker" + data[-2:] + b"\0\0\0\x18ftypmp42")
    program = "import sys; from twinfill.cli import console; sys.exit(console())"
    words = ["fill", "a.jpg", "--mask", "mask.png", "-o", "b.jpg"]
    run = subprocess.run([sys.executable, "-c", program, *words], capture_output=True, text=True, check=True)
    assert run.stderr == "twinfill: b.jpg: Its video is left out: it shows what was removed.\n"


@pytest.fixture
def clip(street):
    """The object stays for a second, and is then gone."""
    return save_clip(street / "clip.mp4", [covered(TRUTH, HOLE)] * 10 + [SCENE.shot(0.2 * n) for n in range(3)])


@pytest.mark.parametrize("given", ["street.png --ref clip.mp4", "motion.jpg", "clip.png", "clip.mp4 --at 0:00.3"])
def test_a_clip_gives_the_references_and_its_frame_can_be_the_photo(twinfill, street, clip, given):
    save("clip.png", covered(TRUTH, HOLE))
    motion = save(street / "motion.jpg", covered(TRUTH, HOLE), quality=95, subsampling=0)
    motion.write_bytes(motion.read_bytes() + clip.read_bytes())
    status, lines = twinfill(f"fill {given} --mask mask.png --grow 3 -o out.png")
    assert (status, "frames as references" in lines[0]) == (0, True)
    assert psnr(pixels("out.png"), TRUTH, HOLE) > RESTORED


def test_a_photos_own_clip_can_be_left_out_and_a_frame_can_be_saved(twinfill, refused, clip, asked):
    save("clip.png", covered(TRUTH, HOLE))
    assert twinfill("fill clip.png --mask mask.png --no-clip -o out.png") == (0, [])
    assert not asked["references"]
    assert "choose its frame with --at" in refused("fill clip.mp4 --mask mask.png -o none.png")
    assert twinfill("frame clip.mp4 --at 1 -o frame.png") == (0, [])
    assert psnr(pixels("frame.png"), TRUTH, HOLE) > RESTORED
