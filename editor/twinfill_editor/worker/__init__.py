"""The engine's own process, and the window's way to it. Nothing here imports Qt; only that process imports torch."""
