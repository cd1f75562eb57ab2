"""What stands before the scene in each shot."""
