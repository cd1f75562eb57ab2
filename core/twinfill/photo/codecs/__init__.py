"""One module for each format.

`size_of` reads only the header. `decode` gives a Raster whose rows are still as stored. `encode` writes a Raster
that already fits the format, and returns a sentence for each thing it had to leave out.
"""
