"""The learners, their networks, and what they share: one config, one loop and one run format."""
