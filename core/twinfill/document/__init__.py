"""What the user has done: the photos, the hole, the steering and the applied fills, their history and their file."""
