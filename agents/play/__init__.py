"""Playing or solving one game or many."""
