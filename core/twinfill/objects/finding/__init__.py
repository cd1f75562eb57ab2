"""What stands in the target: what moved, who is in it, and what shadow something casts."""

from twinfill.objects.finding.queries import find_objects, find_people, find_shadow

__all__ = ["find_objects", "find_people", "find_shadow"]
