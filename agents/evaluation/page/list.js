// The list of deals, its filters, and what is worth showing of each deal.

const byId = (id) => document.getElementById(id);
const everything = JSON.parse(byId("data").textContent);
const games = new Map(everything.games);
const kindNames = new Map(everything.kinds);
const filters = byId("filters").elements;
const NO_FILTERS = { won: "", lost: "", kind: "", regret: "" };
let data; // Of the game that is shown. An agent is an index into `data.agents`, which has the best first.

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function setMenu(menu, value) {
  menu.value = value;
  menu.previousElementSibling.textContent = menu.selectedOptions[0].text;
}

function fillMenus() {
  const agents = () => data.agents.map((name) => new Option(name, name));
  const played = data.deals.flatMap((deal) => deal.games);
  const kinds = [...kindNames].filter(([kind]) => played.some((game) => lostBy(game, kind)));
  for (const side of sides) side.querySelector("select").replaceChildren(...agents());
  for (const menu of [filters.won, filters.lost]) menu.replaceChildren(new Option("all deals", ""), ...agents());
  filters.kind.replaceChildren(new Option("in any way", ""), ...kinds.map(([kind, name]) => new Option(name, kind)));
  filters.kind.closest("label").hidden = !kinds.length;
  filters.regret.closest("label").hidden = !played.some((game) => "regret" in game);
}

// Every game that ended in an illegal move counts, as in the table, whether that was fatal or not.
const lostBy = (game, kind) => (kind === "forfeit" ? Boolean(game.illegal) : game.loss === kind);

// The agents of a deal that the kind and the regret fit: the one that the filters name, or any.
function agentsThatFit(deal, { won, lost, kind, regret }) {
  const named = lost || (kind ? "" : won);
  const fits = (game) => (!kind || lostBy(game, kind)) && (game.regret ?? 0) >= Number(regret);
  return (named ? [data.agents.indexOf(named)] : [...data.agents.keys()]).filter((agent) => fits(deal.games[agent]));
}

function passes(deal, wanted) {
  const hasWon = (name) => deal.games[data.agents.indexOf(name)]?.won;
  return (!wanted.won || hasWon(wanted.won)) && !hasWon(wanted.lost) && agentsThatFit(deal, wanted).length > 0;
}

// The first of the items with the highest score.
const best = (items, score) => items.reduce((first, item) => (score(item) > score(first) ? item : first));

// Each test that holds counts for more than all those after it.
const inOrder = (...tests) => tests.reduce((sum, test) => 2 * sum + Boolean(test), 0);

// The game that the filters are about, or else a loss, beside a win; and the move that matters.
function viewOf(deal, wanted) {
  const agents = [...data.agents.keys()];
  const fitting = agentsThatFit(deal, wanted);
  const left = best(agents, (agent) => {
    const game = deal.games[agent];
    return inOrder(game.moves, fitting.includes(agent), game.fatal, !game.won, agent === data.base);
  });
  const right = best(agents, (agent) => {
    const game = deal.games[agent];
    return inOrder(game.moves, agent !== left, data.agents[agent] === wanted.won, game.won);
  });
  const { fatal, costliest } = deal.games[left];
  const asked = (wanted.kind === "forfeit" && illegalMove(deal.games[left])) || (Number(wanted.regret) && costliest);
  return { deal, agents: [left, right], move: asked || fatal || 1 };
}

// Clearest is a stranded card, from a board on which the other agent chose better and went on to win.
function openingView() {
  return best(data.deals.map((deal) => viewOf(deal, NO_FILTERS)), ({ deal, agents }) => {
    const [left, right] = agents.map((agent) => deal.games[agent]);
    const isClear = left.stranded?.[1].length === 1;
    const partsThere = left.fatal && firstDifference(left, right) === left.fatal;
    return inOrder(left.fatal, right.won, isClear, partsThere, agents[1] === 0, left.kept?.length === 1);
  });
}

function outcomeOf(game) {
  const remarks = [
    kindNames.get(game.loss)?.toLowerCase(),
    game.illegal && game.loss !== "forfeit" && "ended in an illegal move",
    game.regret && `regret ${game.regret.toFixed(1)}`,
  ].filter(Boolean);
  return (game.won ? "won" : "lost") + (remarks.length ? ` (${remarks.join("; ")})` : "");
}

function listDeals(wanted) {
  const deals = data.deals.filter((deal) => passes(deal, wanted));
  deals.sort((a, b) => (a.verdict === "unwinnable") - (b.verdict === "unwinnable"));
  const noun = data.noun.toLowerCase();
  const sample = ` The page holds examples of each kind from the ${data.played.toLocaleString("en")} played, not a random sample.`;
  byId("count").textContent =
    `Showing ${deals.length.toLocaleString("en")} of the ${counted(data.deals.length, noun)} on this page.` +
    (data.deals.length < data.played ? sample : "");
  byId("deals").replaceChildren(
    ...deals.map((deal) => {
      const link = element("a", "", `${data.noun} ${deal.number}`);
      link.href = addressOf(viewOf(deal, wanted));
      const outcomes = deal.games.map((game, agent) =>
        element("span", "", `${data.agents[agent]} `, element("span", game.won ? "won" : "lost", outcomeOf(game))),
      );
      const verdict = deal.verdict === "unwinnable" ? [element("span", "note", "cannot be won")] : [];
      const row = element("li", "", link, element("div", "", ...verdict, ...outcomes));
      row.dataset.deal = deal.number;
      return row;
    }),
  );
}
