"""Image processing that knows nothing of fills."""
