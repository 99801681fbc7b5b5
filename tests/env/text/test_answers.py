import pytest
from helpers import deck_with
from hypothesis import given
from hypothesis import strategies as st

from pyramid_env import DRAW, Game, Rules, action_from_slots, action_from_text
from pyramid_env.text.marks import ANSWER_FORM, LONGEST_ANSWER
from pyramid_env.text.turn import Turn

# The lanes hold A Q K 5 5 2 J, and the waste an 8.
GAME = Game(deck=deck_with(dict(enumerate([1, 12, 13, 5, 5, 2, 11, 8], 21))))
GAME.play(DRAW)
TURN = Turn(GAME.observe(), Rules())
PAIR, KING, FIVE = action_from_slots(0, 1), action_from_slots(2), action_from_slots(4, 7)


@pytest.mark.parametrize(
    ("answer", "action"),
    [
        ("Draw a card", DRAW),
        ("I'll draw a card from the stock.", DRAW),
        ("The K could go, but no.\n\n**Move:** `draw`", DRAW),
        ("Next Move: draw", DRAW),
        ("### Move:\n\n- Draw", DRAW),
        ('{"move": "draw"}', DRAW),
        ("```text\ndraw\n```", DRAW),
        (r"Move: $\boxed{\text{draw}}$", DRAW),
        ("Move: Draw the top of the stock onto the waste", DRAW),
        (r"**Final Answer:** \boxed{draw}", DRAW),
        ("Best move: draw\nFinal move: K", KING),
        ("Final move: K\nNo, wait.\nFinal move: draw", DRAW),
        ("### Answer\nA good plan is to keep it.\nMove: draw", DRAW),
        ("Move: the 8 from the top of the waste and 5 in lane 4", FIVE),
        ("Move: draw\nNo, wait.\nMove: A Q\nFinal move: remove A and Q", PAIR),
        ("Best move: remove A and Q, which frees a card.\nMove: Q and A", PAIR),
        ("## Answer\nLet me look at the table.\n\nMove: K", KING),
        ("Move: ~~draw~~ K", KING),
        ("Bad move: draw\nMove: K", KING),
        ("**Chosen move**\r\n\r\nremove K", KING),
        ("Answer: Move: K", KING),
        ("It frees a card. So here's my move: K", KING),
        ("Therefore, I will play Move: K", KING),
        ("My next move: to draw", DRAW),
        (r"Move: draw. No. The final answer is \(\boxed{\textbf{K}}\).", KING),
        ("The K should go.\n<move>\nremove K\n</move>", KING),
        ('```json\n{"why": "Not \\"this\\". Move: draw", "best_move": "K", "p": 0.9}\n```', KING),
        ("Move: K<|eot_id|>", KING),
        ("Move: K<end_of_turn>\n<eos>", KING),
        ("It is <|begin_of_box|>K<|end_of_box|>.", KING),
        ("[THINK]Final move: draw[/THINK]K", KING),
        ("<|begin_of_thought|>Move: draw<|end_of_thought|>Move: K", KING),
        ("<seed:think>Move: draw</seed:think>K", KING),
        ("<|channel|>analysis<|message|>Move: draw<|channel|>final<|message|>K<|return|>", KING),
        ("analysisMove: draw? No.assistantfinalremove K", KING),
        (f"{ANSWER_FORM}\nMove: K", KING),
        ("<think>Move: draw</think>\nRemove the Ace and the Queen.", PAIR),
        ("__Move__: **Remove an Ace and a Queen**", PAIR),
        ("My final move: pair A with Q", PAIR),
        ("MOVE: A + Q = 13", PAIR),
        ("<answer>A Q</answer>", PAIR),
        ("remove a and q", PAIR),
        ("Remove: A, Q", PAIR),
        ("Move: lane 0 and lane 1", PAIR),
        ("Move: remove A♠ in lane 0 and Q♥ in lane 1", PAIR),
        ("Move: Remove a King", KING),
        ("1. remove K from the pyramid", KING),
        ("Move: 8 (waste) and 5 (Lane 4)", FIVE),
        ("Move: remove the 5 from lane 4 and the 8 in the waste", FIVE),
        ("so " * 100_000 + "Move: K", KING),
    ],
    ids=lambda value: str(value)[:40],
)
def test_answers_as_models_write_them(answer, action):
    assert TURN.read(answer) == (action, None, False)


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("", "a move is two cards"),
        ("<think>Move: draw</think>", "a move is two cards"),
        ("Move: 5 and 8", "more than one 5"),
        ("Move: A and 2", "make 3, not 13"),
        ("Remove a Queen", "Q is not a King"),
        ("A Queen", "Q is not a King"),
        ("Move: 1. Q", "Q is not a King"),
        ("Move: 2) J", "J is not a King"),
        ("Move: in lane 0 and in lane 2", "make 14"),
        ("Move: A and Q in lane 0 and lane 1", "a move is two cards"),
        ("Move: K or draw", "nothing else"),
        ("Do not draw", "nothing else"),
        ("Move: draw?", "is not a card"),
        ("Move: draw\nOr rather, remove K", "nothing else"),
        ("Move: remove K\nNext move: draw", "nothing else"),
        ("Move: remove K\n**Next Move:** draw", "nothing else"),
        ("Remove K now. Next move: draw", "nothing else"),
        ("Best Move: K\nSecond-best move: draw", "nothing else"),
        ("I must avoid this move: draw", "nothing else"),
        ("<think>Let me try Move: draw", "cut off"),
        ("<think>Hm.</think>Move: K<think>", "cut off"),
        ("<reasoning>Move: K", "cut off"),
        ("analysisLet me see. Move: K", "cut off"),
        ("Move: draw\nNo, wait.\nMove: remove A and Q", "two different moves"),
        ("Move: remove K to free a card. Move: draw", "two different moves"),
        ("Move: I would take A and Q first.\nMove: draw", "two different moves"),
        ("Move: K\nIf not, final move: draw", "nothing else"),
        ("Final move: K\nMove: draw", "two different moves"),
        (r"Either \boxed{K} or \boxed{draw}", "two different moves"),
        ('[{"move": "K"}, {"move": "draw"}]', "two different moves"),
        ('{"move": "K", "next_move": "draw"}', "nothing else"),
        ("<answer>draw</answer> No, remove K.", "nothing else"),
        ("Remove K rather than Move: draw", "nothing else"),
        ("Remove K.\nOtherwise, Move: draw", "nothing else"),
        ("Remove K.\nPlan B: Move: draw", "nothing else"),
        ("Not the best move: draw", "nothing else"),
        ("Move: K\nWorst final move: draw", "nothing else"),
        ("Good move: K. Bad move: draw", "nothing else"),
        ("Move: remove K\nremove A and Q", "a move is two cards"),
        ("Move: turn the waste over", "while the stock has cards"),
        ("Move: 45", "4 is"),
        (TURN.text(), "does not end with"),
        (" " * LONGEST_ANSWER + "draw", "longer than 1,000,000"),
    ],
    ids=lambda value: value[:40],
)
def test_an_unclear_answer_is_an_illegal_action_with_a_reason(answer, reason):
    action, refusal, _ = TURN.read(answer)
    assert action not in GAME.legal_actions()
    assert reason in refusal


@pytest.mark.parametrize(
    ("answer", "unread"),
    [
        *((move, False) for move in ("A and 2", "Q", "K and 3", "5@3 5@3", "turn the waste over")),
        ("8 in lane 0 and 5 in lane 4", False),
        *((move, True) for move in ("", "pass", "5 and 8", "K or draw", "<think>", "A Q K")),
    ],
)
def test_an_illegal_move_is_told_from_an_answer_that_cannot_be_read(answer, unread):
    reading = TURN.read(f"Move: {answer}")
    assert reading.refusal and reading.unread == unread


def test_an_overlap_that_is_named_by_one_card_is_illegal_and_not_unread():
    game = Game("overlap", deck=deck_with({15: 3, 21: 13, 22: 2}))
    game.play(action_from_slots(0))
    assert not any(Turn(game.observe(), game.rules).read(f"lane {n}").unread for n in range(7))


@pytest.mark.parametrize(
    "piece", [".", "\n", '"a', '"a":"', "<|", "so ", "Move:", ". my", "\\boxed"]
)
@pytest.mark.timeout(60)
def test_a_model_that_loops_is_refused_without_a_long_wait(piece):
    assert TURN.read(piece * (LONGEST_ANSWER // len(piece))).unread


@given(st.text() | st.text("Move: \n\0\x1b[AQK5é\u202e\ud800"))
def test_any_text_is_a_legal_move_or_gets_a_harmless_reason(answer):
    action, refusal, _ = TURN.read(answer)
    assert (action in GAME.legal_actions()) == (refusal is None)
    assert refusal is None or (refusal.isascii() and refusal.isprintable())


def test_a_person_may_draw_a_card_too():
    assert action_from_text(GAME.view(), "Draw a card") == DRAW
