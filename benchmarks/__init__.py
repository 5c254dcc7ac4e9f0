"""Speed and memory, each against a baseline from the same run. Every module has a `report()` of Markdown lines."""
