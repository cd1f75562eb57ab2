"""The single-photo fill: structure-guided inpainting (Liu, Yang, Fang and Guo, 2018)."""

from twinfill.structure.plan import StructurePlan, plan_structure

__all__ = ["StructurePlan", "plan_structure"]
