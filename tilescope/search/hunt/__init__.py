"""A search for faulty cases, each shrunk to a minimal one."""
