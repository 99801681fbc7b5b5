// Two games of one deal. Python worked out every board, as a list of numbers that each move changes.
// A choice is an index into `data.words` and the places of its cards. A move adds its changes.

const sides = [byId("left"), byId("right")];
const VERDICTS = { winnable: "can be won", unwinnable: "cannot be won", unknown: "may or may not be winnable" };

const gamesShown = () => shown.agents.map((agent) => shown.deal.games[agent]);
const movesOf = (game) => (game.moves ?? []).map((index) => data.moves[index]);
const choiceAt = (game, move) => data.moves[game.moves?.[move - 1]] ?? game.illegal;
const illegalMove = (game) => game.illegal && game.moves.length + 1;
const wordsOf = ([words]) => data.words[words];

// Moves count from 1, and a board is that before its move. So the end is one past the last.
const theEnd = () => 1 + Math.max(...gamesShown().map((game) => game.moves?.length ?? 0));

// The first move in which two games differ, or 0.
function firstDifference(left, right) {
  if (!left.moves || !right.moves) return 0;
  const [shorter, longer] = [left.moves, right.moves].sort((a, b) => a.length - b.length);
  return 1 + longer.findIndex((move, index) => move !== shorter[index]);
}

// What happened, in words

function endingStory(game) {
  if (!game.moves) return `${game.won ? "won" : "lost"}. The result has no moves of it to replay.`;
  if (game.won) return `won in ${counted(game.moves.length, "move")}.`;
  if (!game.fatal) {
    const why = shown.deal.verdict === "unwinnable" ? ", as any player must" : "; the solver reached its limit before it found a fatal move";
    return `lost after ${counted(game.moves.length, "move")}${why}.`;
  }
  const kept = game.kept.length ? ` The way to keep a win in reach was to ${game.kept.map(wordsOf).join(", or ")}.` : "";
  if (game.loss === "forfeit") return `lost when its move ${game.fatal} was illegal: ${wordsOf(game.illegal)}.${kept}`;
  const harm = game.stranded ? `That stranded ${wordsOf(game.stranded)}.` : "From there no play could win.";
  return `lost it at move ${game.fatal}, when it chose to ${wordsOf(choiceAt(game, game.fatal))}. ${harm}${kept}`;
}

function illegalStory(game) {
  if (!game.illegal || game.loss === "forfeit") return "";
  return `Its move ${illegalMove(game)} was illegal, which ended the game: ${wordsOf(game.illegal)}.`;
}

function regretStory(game) {
  if (!game.regret) return "";
  const regret = `Its regret is ${game.regret.toFixed(1)} points`;
  if (!game.costliest) return `${regret}; the result does not record which move cost most.`;
  return `${regret}. Move ${game.costliest} gave away most, ${game.cost.toFixed(1)}, and the best bet there was to ${wordsOf(game.best)}.`;
}

// One for each move that the story tells of.
function jumpButtons(game) {
  const moves = { fatal: game.fatal, illegal: illegalMove(game), costliest: game.costliest };
  return [...new Set(Object.values(moves).filter(Boolean))].map((move) => {
    const kinds = Object.keys(moves).filter((kind) => moves[kind] === move);
    const button = element("button", `${kinds.join(" ")} on-screen`, `Show the ${kinds[0]} move`);
    button.onclick = () => {
      jump(move);
      bringBoardsIntoView();
    };
    return button;
  });
}

function showDeal() {
  byId("heading").textContent = `Replay: ${data.noun.toLowerCase()} ${shown.deal.number}, which ${VERDICTS[shown.deal.verdict]}`;
  const stories = [...new Set(shown.agents)].map((agent) => {
    const game = shown.deal.games[agent];
    const story = [endingStory, illegalStory, regretStory].map((tell) => tell(game)).filter(Boolean).join(" ");
    return element("p", "", element("b", "", data.agents[agent]), ` ${story} `, ...jumpButtons(game));
  });
  byId("stories").replaceChildren(...stories);
  sides.forEach((side, index) => setMenu(side.querySelector("select"), data.agents[shown.agents[index]]));
  sides[1].hidden = data.agents.length === 1;
  byId("steps").hidden = theEnd() === 1;
  byId("parted").hidden = !firstDifference(...gamesShown());
  for (const row of byId("deals").children) row.setAttribute("aria-current", row.dataset.deal === shown.deal.number);
  showMove();
}

// The boards

const bringBoardsIntoView = () => sides[0].parentElement.scrollIntoView({ block: "nearest" });

function boardAfter(moves) {
  const board = [...shown.deal.board];
  for (const [, , changes] of moves) {
    for (let index = 0; index < changes.length; index += 2) board[changes[index]] = changes[index + 1];
  }
  return board;
}

function cardAt(board, place, x, y, blank) {
  const face = data.layout.cards[board[place]];
  const card = element("div", `card ${face ? (face.red ? "red" : "") : blank}`, face ? face.rank + face.suit : "");
  Object.assign(card.dataset, { place, suit: face?.suit ?? "" });
  card.style.cssText = `--x: ${x}; --y: ${y}`;
  return card;
}

// `marks` has the places for each class of mark.
function drawBoard(table, board, marks) {
  const { layout } = data;
  const cards = layout.positions.flatMap(([row, column], place) => {
    if (!board[place]) return [];
    const card = cardAt(board, place, 44 + 13.4 * (column - row / 2), 2 + 8 * row);
    card.classList.toggle("covered", !board[layout.exposed + place]);
    return [card];
  });
  const labels = Object.entries({ stock: 4, waste: 84 }).map(([pile, x]) => {
    const count = board[layout[`${pile}_count`]];
    cards.push(cardAt(board, layout[pile], x, 2, count ? "back" : "empty"));
    const label = element("div", "pile", `${pile} ${count}`);
    label.style.setProperty("--x", x);
    return label;
  });
  for (const [mark, places] of Object.entries(marks)) {
    for (const card of cards) card.classList.toggle(mark, places?.includes(Number(card.dataset.place)) ?? false);
  }
  const open = cards.filter((card) => card.textContent && !card.matches(".covered"));
  table.setAttribute("aria-label", `Playable: ${open.map((card) => card.textContent).join(", ") || "none"}`);
  table.style.setProperty("--rows", layout.rows);
  table.replaceChildren(...cards, ...labels);
}

// Of the moves that would have kept the game, it is the best bet, or else the other agent's, if that is one.
function betterChoice(game, move) {
  const bestBet = move === game.costliest ? game.best : undefined;
  if (move !== game.fatal) return bestBet;
  const liked = [bestBet, ...gamesShown().map((each) => choiceAt(each, move))];
  return liked.find((choice) => game.kept.some(([words]) => words === choice?.[0])) ?? game.kept[0];
}

function captionOf(game, move, better) {
  if (!game.moves) return ["The start."];
  const isOver = move > game.moves.length;
  const ending = `${game.won ? "Won" : "Lost"} after ${counted(game.moves.length, "move")}.`;
  return [
    isOver ? element("b", game.won ? "won" : "lost", ending) : `Move ${move}: ${wordsOf(choiceAt(game, move))}.`,
    isOver && game.illegal && move !== game.fatal && ` Move ${move} was illegal.`,
    move === game.fatal && element("b", "lost", ` Fatal: ${kindNames.get(game.loss).toLowerCase()}.`),
    move === game.costliest && element("b", "lost", ` It gave away ${game.cost.toFixed(1)} points.`),
    better && ` ${move === game.fatal ? "Better, in hindsight" : "The best bet"}: ${wordsOf(better)}.`,
  ].filter(Boolean);
}

function showMove() {
  shown.move = Math.max(1, Math.min(shown.move, theEnd()));
  gamesShown().forEach((game, index) => {
    const moves = movesOf(game).slice(0, shown.move - 1);
    const [side, move, board] = [sides[index], moves.length + 1, boardAfter(moves)];
    const better = betterChoice(game, move);
    const stranded = move >= game.fatal ? game.stranded : undefined;
    drawBoard(side.querySelector(".board"), board, { taken: choiceAt(game, move)?.[1], better: better?.[1], "no-partner": stranded?.[1] });
    side.querySelector(".move").replaceChildren(...captionOf(game, move, better));
    side.querySelector(".status").textContent =
      `Pass ${board[data.layout.pass_number]} of ${data.passes}. Cleared ${board[data.layout.cards_cleared]} of ${data.toClear}.`;
  });
  Object.assign(byId("slider"), { max: theEnd(), value: shown.move });
}
