"""One module for each format.

`size_of` reads only the header. `decode` gives a Picture whose rows are still as stored. `encode` writes a Picture
that already fits the format, and returns a sentence for each thing it had to leave out.
"""
