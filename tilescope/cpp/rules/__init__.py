"""The device's rules, as tables apart from the instructions, and the checks that need no run."""
