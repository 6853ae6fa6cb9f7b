"""What is known of one radar, and whether two sets of pulses are the same radar."""
