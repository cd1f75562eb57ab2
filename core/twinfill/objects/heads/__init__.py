"""Heads in a group photo: finding them, telling who is who in another shot, and outlining one closely."""
