// One key's values, and each layer's part in them as time goes by.

const MOST_POINTS = 180;

async function lookupPage(page) {
  const { views } = await api("v1/views");
  const view = choice(views.map(({ name }) => name));
  const fields = h("div", { class: "fields" });
  const results = h("div", {}, card("Values", note("Type a key and press Enter. Its values then follow the events as they arrive.")));
  const chosen = () => views.find(({ name }) => name === view.value);
  const showFields = () => fields.replaceChildren(...chosen().given.map(({ name, key }) =>
    field(name, h("input", { name, autocomplete: "off", ...(key ? { required: "" } : { placeholder: name === "at" ? "now" : "optional" }) }))));
  const form = h("form", {}, field("view", view), fields, h("button", {}, "Look up"));
  let following = new AbortController();
  view.onchange = showFields;
  form.onsubmit = (event) => {
    event.preventDefault();
    following.abort();
    following = new AbortController();
    const row = Object.fromEntries([...new FormData(form)].filter(([, text]) => text !== ""));
    follow(chosen().features, row, results, AbortSignal.any([page, following.signal]));
  };
  showFields();
  return [h("section", {}, form), results];
}

function valuesTable(features, result, now) {
  const shown = (value, type) => type === "timestamp" && value ? moment(value) : json(value);
  return table("Values", ["feature", "value", "batch layer", "speed layer", "current to"], features.map(({ name, type }) => [
    name, h("strong", {}, shown(result.values[name], type)), shown(result.explain.batch[name], type), shown(result.explain.speed[name], type),
    tone(result.stale.includes(name) ? "warn short" : "short",
      [result.as_of[name] ? `${ago(result.as_of[name], now)} ago` : "no batch yet", result.stale.includes(name) && ", stale"]),
  ]));
}

function follow(features, row, results, signal) {
  const plotted = features.filter(({ live, type }) => live && /^(long|double|decimal)/.test(type)).map(({ name }) => name);
  const feature = choice(plotted);
  const problem = h("p", { class: "bad", role: "alert" });
  const values = h("div", {});
  const timeline = chart("The served value and each layer's part in it, over time", "bar", [], [
    { label: "batch layer", data: [], stack: "layers", order: 1 },
    { label: "speed layer", data: [], stack: "layers", order: 1 },
    { label: "served", data: [], stack: "served", type: "line", stepped: "middle", borderDash: [], pointRadius: 2 },
  ], { x: "looked up at (UTC)", maxBarThickness: 40 });
  const switches = note();
  const points = [];
  const draw = () => {
    const { data } = timeline.chart;
    data.labels = points.map(({ time }) => time);
    [(result) => result.explain.batch, (result) => result.explain.speed, (result) => result.values].forEach((part, i) => {
      data.datasets[i].data = points.map(({ result }) => result && part(result)[feature.value]).map((value) => value == null ? null : Number(json(value)));
    });
    // The parts of a count or a sum add up, and stand on each other; those of a mean stand side by side.
    const [batch, speed, served] = data.datasets;
    const addUp = served.data.every((value, i) => Math.abs(batch.data[i] + speed.data[i] - value) <= 1e-9 * Math.abs(value));
    speed.stack = addUp ? batch.stack : "beside";
    timeline.chart.options.scales.y.stacked = true;
    timeline.chart.update();
    switches.textContent = points.filter((point, i) => i > 0 && point.view !== points[i - 1].view)
      .map(({ view, time }) => `Batch view ${view} took over at ${time}.`).join(" ") || "When a batch run catches up, the speed layer's part moves to the batch layer's.";
  };
  feature.onchange = draw;
  clear(results);
  results.append(problem, plotted.length > 0 ? card("Timeline", h("div", { class: "fields" }, field("feature", feature)), timeline, switches) : "", card("Values", values));
  repeat(signal, async () => {
    const status = await api("v1/status");
    const outcome = await api("v1/features", { features: features.map(({ name }) => name), rows: [row], explain: true }).then(({ rows }) => rows[0], (failure) => {
      if (failure.status !== 400) throw failure;
      return { error: { detail: failure.message } };
    });
    const result = outcome.error ? undefined : outcome;
    if (signal.aborted) return;
    patch(values, result ? [valuesTable(features, result, status.now)] : []);
    patch(problem, result ? [] : [new Text(outcome.error.detail)]);
    points.push({ time: status.now.slice(11, 19), view: status.view, result });
    points.splice(0, points.length - MOST_POINTS);
    draw();
  });
}
