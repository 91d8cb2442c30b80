// Building blocks. Strings only ever become text nodes, so nothing in the data can turn into markup.

/** `h("a.badge", { href }, "text")`: an element from a tag with classes, optional attributes, and children. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  return fill(element, children);
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

const address = (view, name) => `#${view}/${encodeURIComponent(name)}`;
const modelLink = (name) => h("a.name", { href: address("models", name) }, name);
const benchmarkLink = (name) => h("a.name", { href: address("benchmarks", name) }, name);
const note = (...text) => h("p.note", text);
const heading = (title, ...lead) => [h("h1", title), lead.length > 0 && h("p.lead", lead)];
const section = (title, lead, ...body) => h("section", h("h2", title), lead && h("p.lead", lead), body);
const columns = (...parts) => h("div.columns", parts);
const badge = (text, kind = text) => h(`span.badge.${kind.replaceAll(" ", "-")}`, text);
const action = (text, onclick) => h("button.link", { type: "button", onclick }, text);
const figures = (pairs) =>
  h(
    "dl.figures",
    pairs.map(([label, value]) => h("div", h("dt", label), h("dd", value))),
  );

/** Why a part is empty: the notices of the stages that fill it, or else the general reason. */
function absent(reason, stages = [], subject = null) {
  const notices = summary.notices.filter(
    (notice) => stages.includes(notice.stage) && (notice.subject === null || notice.subject === subject),
  );
  return h(
    "div.absent",
    h("p", reason),
    notices.map((notice) => h("p", notice.message)),
  );
}

/** A labelled menu of `[value, text]` options. */
function menu(label, options, onchange, chosen) {
  const items = options.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
  return h("label.control", label, h("select", { onchange: (event) => onchange(event.target.value) }, items));
}

/** A menu, and beneath it whatever `draw` makes of the choice. */
function switcher(label, options, draw) {
  const body = h("div.switched", draw(options[0][0]));
  return [
    options.length > 1 &&
      h(
        "div.controls",
        menu(label, options, (value) => fill(body, draw(value))),
      ),
    body,
  ];
}

/** Calls back with a test that passes texts which hold every typed word. */
function searchBox(label, onchange) {
  const oninput = (event) => {
    const words = event.target.value.toLowerCase().split(/\s+/);
    onchange((text) => words.every((word) => text.toLowerCase().includes(word)));
  };
  return h("input", { type: "search", placeholder: label, "aria-label": label, oninput });
}

function openDetail(title, ...body) {
  const dialog = document.getElementById("detail");
  const close = h("button.close", { type: "button", onclick: () => dialog.close() }, "Close");
  fill(dialog, h("div.sheet", h("header", h("h2", title), close), body));
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}
