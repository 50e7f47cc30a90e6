"""What any guard needs under pytest, whether or not the plugin is loaded."""
