"""Controls, dialogs and drawing that the tools, the canvas and the panels share."""
