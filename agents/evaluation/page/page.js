// Shows what Python worked out. A board is a list of numbers, and each move lists those that change.
"use strict";

const byId = (id) => document.getElementById(id);
const askedFor = () => new URLSearchParams(location.hash.slice(1));

// A suite's page has several games, and shows the one that its address names.
const games = [...document.querySelectorAll("[data-game]")];
const gameAskedFor = () => games.find((each) => each.dataset.game === askedFor().get("game"));
const current = gameAskedFor() ?? games[0];
if (current !== games[0]) games[0].replaceChildren(current.content);

const data = JSON.parse(byId("data").textContent);
const { layout } = data;
const filters = byId("filters").elements;
const sides = [byId("left"), byId("right")];
const shown = { deal: null, agents: [0, 0], move: 0 }; // `move` counts the moves made.
const SECONDS_A_MOVE = 0.4;
let timer = null;

function element(tag, className = "", text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

// The list of deals

// The agents of a deal that the kind and the regret fit: the one that the filters name, or any.
function agentsThatFit(deal) {
  const { won, lost, kind, regret } = filters;
  const named = lost.value || (kind.value ? "" : won.value);
  const fits = (game) => (!kind.value || game.loss === kind.value) && (game.regret ?? 0) >= regret.value;
  return (named ? [Number(named)] : [...data.agents.keys()]).filter((agent) => fits(deal.games[agent]));
}

function passes(deal) {
  const { won, lost } = filters;
  const isWon = !won.value || deal.games[won.value].won;
  return isWon && !deal.games[lost.value]?.won && agentsThatFit(deal).length > 0;
}

// Two agents with moves: the last that fits the filters, beside their winner or else the base.
function agentsToCompare(deal) {
  const winner = filters.won.value ? [Number(filters.won.value)] : [];
  const hasMoves = (agent) => deal.games[agent].moves;
  const fitting = agentsThatFit(deal).filter(hasMoves).slice(-1);
  const [left, right = left] = new Set([...fitting, ...winner, data.base, ...data.agents.keys()].filter(hasMoves));
  return [left ?? 0, right ?? 0];
}

function outcomeOf(game) {
  const regret = game.regret ? `, regret ${game.regret}` : "";
  return (game.won ? "won" : `lost${game.loss ? `: ${game.loss}` : ""}`) + regret;
}

function listDeals() {
  const deals = data.deals.filter(passes);
  byId("count").textContent = `${deals.length} of ${data.deals.length} match.`;
  byId("deals").replaceChildren(
    ...deals.map((deal) => {
      const link = element("a", "", deal.number);
      link.href = addressOf({ deal, agents: agentsToCompare(deal), move: 0 });
      link.addEventListener("click", () => link.hash === location.hash && openAddress());
      const row = element("tr");
      row.dataset.deal = deal.number;
      row.append(element("th"), element("td", "", deal.verdict));
      row.firstChild.append(link);
      row.append(...deal.games.map((game) => element("td", game.won ? "won" : "lost", outcomeOf(game))));
      return row;
    }),
  );
  markListedDeal();
}

function markListedDeal() {
  for (const row of byId("deals").children) {
    row.ariaCurrent = row.dataset.deal === shown.deal?.number ? "true" : null;
  }
}

// Addresses

// It names the move that is about to be made, as the page and the terminal number it.
function addressOf({ deal, agents, move }) {
  const [left, right] = agents.map((agent) => data.agents[agent]);
  const game = games.length > 1 ? { game: current.dataset.game } : {};
  return `#${new URLSearchParams({ ...game, deal: deal.number, move: move + 1, left, right })}`;
}

function openAddress() {
  if ((gameAskedFor() ?? current) !== current) return location.reload();
  const asked = askedFor();
  if (shown.deal && !asked.has("deal")) return;
  const number = asked.get("deal") ?? data.deals[0].number;
  shown.deal = data.deals.find((deal) => deal.number === number);
  byId("heading").textContent = `${data.noun} ${number}${shown.deal ? `: ${shown.deal.verdict}` : ""}`;
  const hasMoves = shown.deal?.games.some((game) => game.moves);
  byId("player").hidden = !hasMoves;
  byId("absent").hidden = hasMoves;
  byId("absent").textContent = shown.deal ? "The result has no moves to replay." : "It is not on this page.";
  markListedDeal();
  stop();
  if (hasMoves) {
    shown.agents = agentsToCompare(shown.deal).map((usual, side) => {
      const named = data.agents.indexOf(asked.get(sides[side].id));
      return named < 0 ? usual : named;
    });
    draw((Number.parseInt(asked.get("move")) || 1) - 1);
  }
  if (asked.has("deal")) {
    byId("replay").focus({ preventScroll: true });
    byId("replay").scrollIntoView();
  }
}

// The replay

const movesShown = () => shown.agents.map((agent) => shown.deal.games[agent].moves ?? []);
const lastMove = () => Math.max(...movesShown().map((moves) => moves.length));

// How many moves the two made alike, or -1 if they never part.
function movesBeforeParting() {
  const [left, right] = movesShown();
  return right.length ? left.findIndex(([action], index) => action !== right[index]?.[0]) : -1;
}

function boardAfter(moves) {
  const board = [...shown.deal.board];
  for (const [, , , changes] of moves) {
    for (let index = 0; index < changes.length; index += 2) board[changes[index]] = changes[index + 1];
  }
  return board;
}

function cardAt(board, place, x, y, blank) {
  const face = layout.cards[board[place]];
  const card = element("div", `card ${face ? (face.red ? "red" : "") : blank}`, face ? face.rank + face.suit : "");
  Object.assign(card.dataset, { place, suit: face?.suit ?? "" });
  card.style.cssText = `--x: ${x}; --y: ${y}`;
  return card;
}

function drawBoard(table, board, taken) {
  const cards = layout.positions.flatMap(([row, column], place) => {
    if (!board[place]) return [];
    const card = cardAt(board, place, 44 + 13.4 * (column - row / 2), 2 + 8 * row);
    card.classList.toggle("covered", !board[layout.exposed + place]);
    return [card];
  });
  const labels = Object.entries({ stock: 3, waste: 85 }).map(([pile, x]) => {
    const count = board[layout[`${pile}_count`]];
    cards.push(cardAt(board, layout[pile], x, 2, count ? "back" : "empty"));
    const label = element("div", "pile", `${pile} ${count}`);
    label.style.setProperty("--x", x);
    return label;
  });
  for (const card of cards) card.classList.toggle("taken", taken.includes(Number(card.dataset.place)));
  const open = cards.filter((card) => card.textContent && !card.matches(".covered"));
  table.ariaLabel = `Playable: ${open.map((card) => card.textContent).join(", ") || "none"}`;
  table.style.setProperty("--rows", layout.rows);
  table.replaceChildren(...cards, ...labels);
}

function wordsFor(game, made) {
  if (!game.moves) return ["The result has no moves of this agent."];
  if (made === game.moves.length) return [element("b", game.won ? "won" : "lost", `After ${made} moves: ${outcomeOf(game)}.`)];
  const next = `Move ${made + 1}: ${data.words[game.moves[made][1]]}. `;
  if (made + 1 !== game.fatal) return [next];
  const kept = ` In hindsight, this would have kept the game: ${game.kept.join("; or ")}.`;
  return [next, element("b", "lost", `Fatal (${game.loss}).`), kept];
}

function draw(move) {
  shown.move = Math.max(0, Math.min(move, lastMove()));
  sides.forEach((side, index) => {
    const game = shown.deal.games[shown.agents[index]];
    const moves = movesShown()[index];
    const made = Math.min(shown.move, moves.length);
    const board = boardAfter(moves.slice(0, made));
    side.hidden = index >= data.agents.length;
    side.querySelector("select").value = shown.agents[index];
    side.querySelector(".fatal").disabled = !game.fatal;
    drawBoard(side.querySelector(".board"), board, moves[made]?.[2] ?? []);
    side.querySelector(".status").textContent =
      `Pass ${board[layout.pass_number]} of ${data.passes}. Cleared ${board[layout.cards_cleared]} of ${data.toClear}.`;
    side.querySelector(".move").replaceChildren(...wordsFor(game, made));
  });
  Object.assign(byId("slider"), { max: lastMove(), value: shown.move });
  byId("parted").disabled = movesBeforeParting() < 0;
}

function go(move) {
  draw(move);
  history.replaceState(null, "", addressOf(shown));
}

function stop() {
  clearInterval(timer);
  timer = null;
  byId("play").textContent = "Play";
}

function jump(move) {
  stop();
  go(move);
}

function playOrStop() {
  if (timer) return stop();
  if (shown.move === lastMove()) go(0);
  byId("play").textContent = "Pause";
  timer = setInterval(() => (shown.move < lastMove() ? go(shown.move + 1) : stop()), 1000 * SECONDS_A_MOVE);
}

const targets = {
  first: () => 0,
  back: () => shown.move - 1,
  next: () => shown.move + 1,
  last: lastMove,
  parted: movesBeforeParting,
};
for (const [id, target] of Object.entries(targets)) byId(id).onclick = () => jump(target());
byId("play").onclick = playOrStop;
byId("slider").oninput = (event) => jump(Number(event.target.value));
sides.forEach((side, index) => {
  side.querySelector(".fatal").onclick = () => jump(shown.deal.games[shown.agents[index]].fatal - 1);
  side.querySelector("select").onchange = (event) => {
    shown.agents[index] = Number(event.target.value);
    jump(shown.move);
  };
});
document.onkeydown = (event) => {
  const target = { ArrowLeft: targets.back, ArrowRight: targets.next }[event.key];
  const isTaken = event.altKey || event.metaKey || event.target.matches("input, select, .scrolls");
  if (target && !isTaken && !byId("player").hidden) {
    event.preventDefault();
    jump(target());
  }
};
byId("filters").oninput = listDeals;
byId("filters").onsubmit = (event) => event.preventDefault();
window.onhashchange = openAddress;
listDeals();
openAddress();
