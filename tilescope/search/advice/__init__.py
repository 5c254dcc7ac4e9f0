"""Changes that make a case faster: made up, timed, checked for errors, and tested for doing the same work."""
