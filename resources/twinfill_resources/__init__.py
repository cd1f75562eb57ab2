"""The icon and the sample photos."""
