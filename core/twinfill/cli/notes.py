"""What the command line says of a fill: what was found, and how each reference served."""

from collections import Counter
from collections.abc import Iterable

from twinfill.reports import Findings, ObjectKind, ReferenceReport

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


def reference_notes(reports: Iterable[ReferenceReport], *, swap: bool) -> list[str]:
    """A swap copies what is in the way, so for one only the problems count."""
    return [
        f"{report.name} {report.problem or f'shows {report.clear:.0%} of the hole clear'}"
        + (" (--swap takes it from there)" if report.repeats else "")
        for report in reports
        if report.problem or not swap
    ]
