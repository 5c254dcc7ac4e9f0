"""What is asked: operators as declared, and their cases."""
