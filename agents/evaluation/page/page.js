// The controls, and the address. It holds all that is shown, so links, Back and reloading agree.

const SECONDS_A_MOVE = 0.4;
// Browsers drop or refuse changes of address that come too fast. So after a burst they are spaced out.
const BURST = { changes: 20, seconds: 10, secondsApart: 0.5 };
const shown = { game: null, filters: null, deal: null, agents: null, move: 1, isChosen: false };
let playing = null;
let addressTimer = null;
let addressTimes = [];

function addressOf(view) {
  const [left, right] = view?.agents.map((agent) => data.agents[agent]) ?? [];
  const fields = { game: games.size > 1 && shown.game, deal: view?.deal.number, move: view?.move, left, right, ...shown.filters };
  return `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value))}`;
}

function cancelAddress() {
  clearTimeout(addressTimer);
  addressTimer = null;
}

// An entry's state marks it as met before: on the way back to it, the browser restores the scrolling.
function writeAddress() {
  cancelAddress();
  addressTimes.push(performance.now());
  history.replaceState("met", "", addressOf(shown.isChosen ? shown : null));
}

function updateAddress() {
  addressTimes = addressTimes.filter((time) => performance.now() - time < 1000 * BURST.seconds);
  if (addressTimes.length < BURST.changes) writeAddress();
  else addressTimer ??= setTimeout(writeAddress, 1000 * BURST.secondsApart);
}

function showGame(game) {
  shown.game = game;
  data = games.get(game);
  for (const part of document.querySelectorAll("[data-game]")) part.hidden = part.dataset.game !== game;
  for (const link of document.querySelectorAll("#games a")) link.setAttribute("aria-current", link.hash === `#game=${game}`);
  shown.filters = null;
  fillMenus();
}

function showFilters(wanted) {
  if (JSON.stringify(wanted) === JSON.stringify(shown.filters)) return;
  shown.filters = wanted;
  for (const name of ["won", "lost", "kind"]) setMenu(filters[name], wanted[name]);
  if (filters.regret.value !== wanted.regret) filters.regret.value = wanted.regret;
  listDeals(wanted);
}

// Shows what the address asks for, and returns what of that the page does not have.
function showAsked(asked) {
  const missing = [];
  const known = (key, what, isKnown) => {
    const value = asked.get(key) ?? "";
    if (!value || isKnown(value)) return value;
    missing.push(`${what} “${value}”`);
    return "";
  };
  const game = known("game", "version", (name) => games.has(name)) || [...games.keys()][0];
  if (game !== shown.game) showGame(game);
  const agent = (key) => known(key, "agent", (name) => data.agents.includes(name));
  showFilters({
    won: agent("won"),
    lost: agent("lost"),
    kind: known("kind", "loss of the kind", (kind) => [...filters.kind.options].some(({ value }) => value === kind)),
    regret: known("regret", "regret of", (text) => !filters.regret.closest("label").hidden && Number.isFinite(Number(text))),
  });
  const dealOf = (number) => data.deals.find((deal) => deal.number === number);
  const deal = dealOf(known("deal", data.noun.toLowerCase(), dealOf));
  const usual = deal ? viewOf(deal, shown.filters) : openingView();
  const agents = sides.map(({ id }, side) => data.agents.indexOf(agent(id) || data.agents[usual.agents[side]]));
  Object.assign(shown, { deal: usual.deal, agents, isChosen: Boolean(deal) });
  const isMove = (text) => /^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= theEnd();
  const usualMove = agents[0] === usual.agents[0] ? usual.move : gamesShown()[0].fatal || 1;
  shown.move = (deal && Number(known("move", "move", isMove))) || usualMove;
  showDeal();
  return missing;
}

function openAddress() {
  stop();
  cancelAddress();
  const asked = new URLSearchParams(location.hash.slice(1));
  const missing = showAsked(asked);
  byId("notice").hidden = !missing.length;
  byId("notice").textContent = `This page has no ${missing.join(" and no ")}, which the address asks for. It shows its own choice instead.`;
  if (history.state) return;
  history.replaceState("met", "");
  const isFiltered = Object.values(shown.filters).some(Boolean);
  const target = byId(shown.isChosen || missing.length ? "replay" : isFiltered ? "list" : asked.has("game") ? "games" : "");
  target?.focus({ preventScroll: true });
  target?.scrollIntoView();
  if (shown.isChosen && !missing.length) bringBoardsIntoView();
}

function go(move, show = showMove) {
  Object.assign(shown, { move, isChosen: true });
  show();
  byId("notice").hidden = true;
  updateAddress();
}

function stop() {
  clearInterval(playing);
  playing = null;
  byId("play").textContent = "Play";
}

function jump(move, show) {
  stop();
  go(move, show);
}

function playOrStop() {
  if (playing) return stop();
  if (shown.move === theEnd()) go(1);
  byId("play").textContent = "Pause";
  playing = setInterval(() => (shown.move < theEnd() ? go(shown.move + 1) : stop()), 1000 * SECONDS_A_MOVE);
}

const targets = {
  first: () => 1,
  back: () => shown.move - 1,
  next: () => shown.move + 1,
  last: theEnd,
  parted: () => firstDifference(...gamesShown()),
};
for (const [id, target] of Object.entries(targets)) byId(id).onclick = () => jump(target());
byId("play").onclick = playOrStop;
byId("slider").oninput = (event) => jump(Number(event.target.value));
sides.forEach((side, index) => {
  side.querySelector("select").onchange = (event) => {
    shown.agents[index] = event.target.selectedIndex;
    jump(shown.move, showDeal);
  };
});
// Left and Right step even where a menu has the focus, since it still has Up and Down.
document.onkeydown = (event) => {
  const target = { ArrowLeft: targets.back, ArrowRight: targets.next }[event.key];
  if (target && !(event.altKey || event.metaKey || event.ctrlKey || event.shiftKey || event.target.matches("input, #filters *"))) {
    event.preventDefault();
    jump(target());
  }
};
byId("filters").oninput = () => {
  showFilters(Object.fromEntries(Object.keys(NO_FILTERS).map((name) => [name, filters[name].value])));
  updateAddress();
};
byId("filters").onsubmit = (event) => event.preventDefault();
byId("skip").onclick = () => byId("after").focus();
document.onclick = (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (addressTimer) writeAddress(); // So that Back finds the latest move.
  history[link.hash === location.hash ? "replaceState" : "pushState"](null, "", link.hash);
  openAddress();
};
window.onpopstate = openAddress;
openAddress();
