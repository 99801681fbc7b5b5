"""The exact solver: a depth-first search over removals. Four ideas make it fast.

1. Now or never, in `removals`: each pair is offered once, and then taken or ruled out for good.
2. The dead-rank test, in `links`. Ruling a pair out feeds it too.
3. Earlier is better: `transpositions` keeps the earliest draw at which a set of cards was searched.
4. On the last pass, `bounds` drops a position whose pyramid could not go with partners reusable.

For a verdict, Kings go on sight. A shortest line may leave one in the waste; that search goes on
after each win, bounded by the removals still needed.
"""
