"""Playing agents on the same deals, and comparing what they won."""
