"""The kinds of kernel. Each gives a schedule, and only the host and the engine know which kind it is."""
