"""Stable-Baselines3: its `VecEnv`, and users' models as agents."""
