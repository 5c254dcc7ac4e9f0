"""Runs a launch in a worker process, and reads its recording."""
