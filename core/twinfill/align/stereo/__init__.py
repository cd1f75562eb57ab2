"""Dense parallax around the hole, its completion through the hole, and the warp that it gives."""
