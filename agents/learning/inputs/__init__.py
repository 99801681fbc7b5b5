"""What a network is given, worked out from observations alone."""
