"""Comparing the shots of one scene, by their pixels alone."""
