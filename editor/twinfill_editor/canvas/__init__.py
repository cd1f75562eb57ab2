"""The photo on screen: zooming and panning, drawing, and the side-by-side view."""
