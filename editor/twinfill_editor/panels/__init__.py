"""The widgets around the canvas. Each one redraws itself from the session whenever that changes."""
