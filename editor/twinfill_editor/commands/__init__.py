"""What the menus, the keys and the toolbars can do."""
