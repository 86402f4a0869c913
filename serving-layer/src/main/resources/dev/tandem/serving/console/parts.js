// What pages are made of. Strings become text nodes, so nothing that a user wrote is read as markup.

function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

const card = (title, ...children) => h("section", {}, h("h2", {}, title), children);
const note = (...text) => h("p", { class: "quiet" }, text);
const code = (text) => h("code", {}, text);
const tone = (kind, text) => h("span", { class: kind }, text);
const field = (name, control) => h("label", {}, name, control);
const choice = (names) => h("select", {}, names.map((name) => h("option", {}, name)));

function table(name, heads, rows) {
  return h("div", { class: "table", tabindex: 0, role: "region", "aria-label": name },
    h("table", {},
      h("thead", {}, h("tr", {}, heads.map((head) => h("th", { scope: "col" }, head)))),
      h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map((cell) => h("td", {}, cell)))))));
}

const number = (value) => value == null ? "–"
  : value.toLocaleString("en", Math.abs(value) >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 });
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const moment = (time) => time.slice(0, 19).replace("T", " ") + " UTC";
// With spaces, at which a long list or map can wrap.
const json = (value) => value === undefined ? "–" : JSON.stringify(value, null, 1).replace(/(,?)\n */g, (_, comma) => comma && ", ");

function ago(time, now) {
  const seconds = Math.max(0, (Date.parse(now) - Date.parse(time)) / 1000);
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${Math.floor(seconds / size)} ${unit}`;
}

// Told apart with any kind of colour vision; lines differ in their dashes too.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#888"];

function chart(description, type, labels, series, { x = "", y = "", suggestedMax, ...options } = {}) {
  const canvas = h("canvas", { role: "img", "aria-label": description });
  const box = h("div", { class: "chart" }, canvas);
  const axis = (text) => ({ title: { display: text !== "", text }, grid: { color: "#8883" }, beginAtZero: true, ticks: { maxRotation: 0, autoSkipPadding: 20 } });
  Chart.defaults.color = getComputedStyle(document.body).color;
  box.chart = new Chart(canvas, {
    type,
    data: {
      labels,
      datasets: series.map((line, i) => ({
        borderColor: COLOURS[i % COLOURS.length], backgroundColor: COLOURS[i % COLOURS.length], borderDash: [[], [7, 3], [2, 2]][i % 3], ...line,
      })),
    },
    options: {
      animation: false, maintainAspectRatio: false, locale: "en", interaction: { mode: "index", intersect: false },
      plugins: { legend: { display: series.length > 1, labels: { usePointStyle: true, boxHeight: 8 } } },
      scales: { x: axis(x), y: { ...axis(y), suggestedMax } }, ...options,
    },
  });
  return box;
}

// Makes an element's children like new ones, in place, so that focus and selection outlast a refresh.
function patch(parent, fresh) {
  fresh.forEach((next, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.append(next);
    else if (!old.cloneNode().isEqualNode(next.cloneNode())) old.replaceWith(next);
    else patch(old, [...next.childNodes]);
  });
  while (parent.childNodes.length > fresh.length) parent.lastChild.remove();
}
