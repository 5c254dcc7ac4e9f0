"""The cases that an operator's own files give."""
