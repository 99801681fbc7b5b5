"""The rules, as compiled functions over one small record for each game.

The vector environment checks every action, and calls one kernel, in step.py. That handles illegal
actions, forced moves and rewards around `play` in moves.py, which `PyramidEnv`, `Game` and
`GameBatch` reach too. observe.py then writes what the player knows, and Python returns views of
those bytes.
"""
