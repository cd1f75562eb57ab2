"""Drawing a fill at any size, from the original pixels."""
