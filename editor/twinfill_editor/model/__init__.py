"""The document, the view and the result, each with its own signal. Nothing here draws."""
