"""The transformed copies of a photo among which a fill chooses."""
