"""Finds the compiler, builds with it, keeps what it built, and explains its errors."""
