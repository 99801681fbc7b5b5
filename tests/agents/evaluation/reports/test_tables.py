import pytest
from rich.console import Console

from pyramid_agents import evaluate, terminal_table


@pytest.mark.parametrize(
    ("width", "spare_headings"), [(120, ["cards", "ceiling"]), (80, ["ceiling"]), (70, [])]
)
def test_a_narrow_terminal_loses_spare_columns_and_keeps_names_whole(width, spare_headings):
    agents = {"greedy": "greedy", "better.py:careful": "guide", "oracle": "oracle"}
    console = Console(width=width)
    with console.capture() as captured:
        console.print(terminal_table(evaluate(agents, deals=1000)))
    _, header, _, _, row, *_ = captured.get().splitlines()
    assert [word for word in ("cards", "ceiling") if word in header] == spare_headings
    assert row.startswith("better.py:careful ") and header.count("95% CI") == 2


def test_with_regret_80_columns_still_hold_all_three_intervals():
    agents = {"greedy": "greedy", "ppo (this run)": "guide"}
    console = Console(width=80)
    with console.capture() as captured:
        console.print(terminal_table(evaluate(agents, "mini", 300, regret=True)))
    _, header, _, _, row, *_ = captured.get().splitlines()
    assert row.startswith("ppo (this run) ") and header.count("95% CI") == 3
