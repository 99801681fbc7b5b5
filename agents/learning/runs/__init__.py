"""What a run keeps on disk, and how a new one starts."""
