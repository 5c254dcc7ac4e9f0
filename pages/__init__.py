"""One module for each page, with a `show()`. Pages hold widgets and layout; the engine does the arithmetic."""
