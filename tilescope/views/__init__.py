"""What the pictures and the stepper show, as arrays and records. Nothing here knows Plotly."""
