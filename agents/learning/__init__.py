"""Learners, and what they share: one encoder, one run format and one training loop."""
