"""The built-in operators. Each is loaded by path, like a user's own, and none imports another."""
