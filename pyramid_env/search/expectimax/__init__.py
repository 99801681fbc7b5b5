"""The best fair play, exactly: expectimax with a table, over what the player knows.

Unlike the solver, it cannot assume that an early removal is never worse than a late one, because
waiting reveals cards. These keep it small:

1. Pairs within the pyramid wait, which makes it an `automaton`. Shapes that play alike are one
   state, and a take is dropped if another can match all that follows it.
2. Kings leave at once, and cards that the pyramid can no longer take are all alike, in `known`.
3. On the last pass, only the waste that a win could dig up is remembered, by `digging`.
4. A position whose counts allow no win is worth 0. The `recurrence` also stops at a sure win, and
   leaves a draw once it cannot beat the best move.
"""
