"""What the command line says of a fill: what was found, and how each reference served."""

from collections import Counter
from typing import TYPE_CHECKING

from twinfill.reports import Findings, ObjectKind

if TYPE_CHECKING:
    from twinfill.result import Result

KIND_NAMES = {
    ObjectKind.PERSON: ("person", "people"),
    ObjectKind.VEHICLE: ("vehicle", "vehicles"),
    ObjectKind.ANIMAL: ("animal", "animals"),
    ObjectKind.OTHER: ("other thing", "other things"),
}


def finding_notes(found: Findings | None) -> list[str]:
    if found is None:
        return []

    def counted(removed: bool) -> str:
        counts = Counter(each.kind for each in found.objects if each.removed == removed)
        return ", ".join(f"{count} {KIND_NAMES[kind][count > 1]}" for kind, count in counts.most_common())

    return [f"removed {counted(True)}" + (f"; kept {counted(False)}" if counted(False) else ""), *found.notes]


def reference_notes(result: "Result") -> list[str]:
    return [
        f"{report.name} {report.problem or f'shows {report.clear:.0%} of the hole clear'}"
        + (" (--swap takes it from there)" if report.repeats else "")
        for report in result.references
    ]


def swap_notes(result: "Result") -> list[str]:
    """A swap copies what is in the way, so it does not count how much is clear."""
    used = [(each.reference, each.name) for each in result.proposals if each.reference is not None and each.share]
    return [
        *(f"{report.name} {report.problem}" for report in result.references if report.problem),
        *(f"swapped from {result.references[index].name} ({name})" for index, name in used),
    ]
