"""Playing agents on the same deals, and comparing what they won.

lineup.py names the agents, and planning.py loads them and makes a `Plan`. Every refusal comes from
there, before any file changes. growing.py has the one loop, which has workers play batches with
play/rollout.py, and yields a whole `Result` after each. That holds each deal's outcome and moves,
and works out its figures when asked. forms.py lists its outputs. A suite is a plan for each game.
"""
