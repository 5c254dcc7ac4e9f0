"""A whole file of cases at once: repeats folded, the worst first, and the modes that it never reaches."""
