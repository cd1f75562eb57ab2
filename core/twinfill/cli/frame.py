"""`twinfill frame`: one frame of a video as a photo, to paint a mask on."""

import argparse
from pathlib import Path

from twinfill.cli.console import say
from twinfill.cli.options import seconds


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", type=Path, metavar="VIDEO", help="a video, a motion photo or a Live Photo")
    parser.add_argument("--at", type=seconds, required=True, metavar="TIME", help="in seconds, or as 1:05.5")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT", help="its suffix picks the format")
    parser.add_argument("--force", action="store_true", help="replace a file that already exists")


def run(arguments: argparse.Namespace) -> int:
    from twinfill.photo import check_not_input, check_output, clip_of, export_photo, frame_at, is_clip, open_clip

    video, output = arguments.video, arguments.output
    check_not_input(output, [video])
    check_output(output, overwrite=arguments.force)
    clip = (None if is_clip(video) else clip_of(video)) or open_clip(video)
    for note in export_photo(frame_at(clip, arguments.at), [], output):
        say(f"{output}: {note}")
    return 0
