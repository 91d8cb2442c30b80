// Shows the view that the address names, such as `#benchmarks/mmlu`.

const VIEWS = new Map([
  ["leaderboards", leaderboardsView],
  ["matrix", matrixView],
  ["models", modelView],
  ["accuracy", accuracyView],
  ["harnesses", harnessesView],
  ["benchmarks", (name) => (name === undefined ? benchmarksView() : benchmarkView(name))],
  ["changes", changesView],
  ["sources", sourcesView],
]);

async function route() {
  const { hash } = location;
  const [name, argument] = hash.slice(1).split("/");
  const [opening, view, glance] = ["opening", "view", "glance"].map((id) => document.getElementById(id));
  const draw = VIEWS.get(name);
  let content;
  try {
    summary = await load("summary");
    content = await (draw ?? glanceView)(argument && decodeURIComponent(argument));
  } catch (error) {
    console.error(error);
    content = h(
      "p.absent",
      `This part cannot be shown (${error.message}). The report needs a browser from 2023 or later.`,
    );
  }
  if (hash !== location.hash) return;
  document.getElementById("detail").close();
  opening.hidden = Boolean(draw);
  fill(draw ? glance : view);
  fill(draw ? view : glance, content);
  markSection(name === "models" ? "matrix" : draw ? name : "findings");
  scrollTo(0, 0);
  document.body.dataset.shown = hash;
}

function markSection(name) {
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
    if (link.ariaCurrent) link.parentElement.scrollLeft = link.offsetLeft - 100;
  }
}

document.getElementById("detail").addEventListener("click", ({ target, currentTarget }) => {
  if (target === currentTarget || target.closest("a")) currentTarget.close();
});
addEventListener("hashchange", route);
route();
