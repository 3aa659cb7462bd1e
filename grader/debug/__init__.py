"""Where and why one submission goes wrong, for a TA."""
