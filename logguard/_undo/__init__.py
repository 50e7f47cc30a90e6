"""Takes blamed changes out of force, and keeps the offending package working."""
