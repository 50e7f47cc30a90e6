"""The mode `defend`. docs/defend.md has its promise and its four rules."""
