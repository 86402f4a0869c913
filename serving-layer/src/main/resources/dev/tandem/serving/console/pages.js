// Each page gives its elements. One that keeps itself current does so until its signal is aborted.

const MOST_ALERTS_SHOWN = 200;
const VERDICTS = { passed: "good", warned: "warn", accepted: "warn", blocked: "bad" };

function overviewPage(page) {
  const all = h("div", {});
  const earlier = [];
  const tile = (title, figure, ...text) => card(title, h("p", { class: "figure" }, figure), note(text));
  repeat(page, async () => {
    const [status, { stale }, alerts, parity] = await Promise.all(["v1/status", "v1/views", "v1/alerts", "v1/reports/parity"].map((path) => api(path)));
    earlier.push(status);
    earlier.splice(0, earlier.length - 6);
    const rate = (name) => {
      const seconds = (Date.parse(status.now) - Date.parse(earlier[0].now)) / 1000;
      const gained = status.sources[name].records.counted - earlier[0].sources[name]?.records.counted;
      return seconds > 0 && gained >= 0 ? number(Math.round(10 * gained / seconds) / 10) : "–";
    };
    const unexplained = status.last_switch?.differing.unexplained;
    patch(all, [
      h("div", { class: "row" },
        tile("Server", status.ready ? tone("good", "Ready") : tone("bad", "Not ready"), status.problem ?? status.refusal ?? status.next_definition ?? `Serving ${status.name}.`),
        status.view > 0 ? tile("Batch view", `${ago(status.view_as_of, status.now)} old`, `View ${status.view}, as of ${moment(status.view_as_of)}.`)
          : tile("Batch view", "None yet", "The speed layer has every event. ", code("tandem batch"), " builds one."),
        unexplained ? tile("Parity", tone("bad", `${count(unexplained, "key")} changed`), "The last batch view changed them for no known reason. Run ", code("tandem parity"), ".")
          : parity.report ? tile("Parity", parityVerdict(parity.report), h("a", { href: "#parity" }, `Checked ${ago(parity.saved_at, status.now)} ago`))
            : tile("Parity", "Not checked", "Run ", code("tandem parity"), ".")),
      card("Sources", table("Sources", ["source", "events a second", "lag", "behind by", "counted", "late", "repeated", "rejected"],
        Object.entries(status.sources).map(([name, { lag, as_of: asOf, stale, records }]) => [
          name, rate(name), count(lag, "record"), tone(stale ? "warn" : "", asOf ? ago(asOf, status.now) : "not caught up"),
          ...[records.counted, records.late, records.repeated].map(number),
          records.quarantined > 0 ? h("a", { href: "#quarantine" }, number(records.quarantined)) : "0",
        ])), note("Counts are since this server started.")),
      h("div", { class: "row" },
        alertsCard(alerts, status.alerts),
        card("Stale features", stale.length > 0
          ? [h("p", { class: "warn" }, stale.join(", ")), note("A live feature waits for the speed layer, or for a batch run after an import. A refreshed one waits for a batch run.")]
          : note("Every feature is current."))),
    ]);
  });
  return all;
}

function alertsCard({ alerts, errors, declared }, { behind, lag_seconds: lagSeconds, problem }) {
  const listLatest = (title, heads, items, getCells) => items.length > 0 && [
    table(title, heads, items.slice(-MOST_ALERTS_SHOWN).map(getCells)),
    items.length > MOST_ALERTS_SHOWN && note(`The latest of ${number(items.length)}. `, code("tandem alerts"), " lists them all.")];
  return card("Alerts",
    behind && h("p", { class: "bad" }, `Alerts are ${number(lagSeconds)} s behind, so this list is out of date. `, problem),
    listLatest("Alerts", ["firing", "key", "since"], alerts, ({ alert, key, at }) => [tone("bad", alert), json(key), moment(at)])
      || note(declared > 0 ? "None is firing." : ["No view declares ", code("alerts"), "."]),
    listLatest("Alert errors", ["cannot be evaluated", "key", "since", "reason"], errors,
      ({ alert, key, at, reason }) => [tone("bad", alert), json(key), moment(at), reason]));
}

async function featuresPage() {
  const { views, stale } = await api("v1/views");
  return views.map((view) => card(view.name,
    note(`From ${view.source}, ${view.key.length > 0 ? "keyed by " + view.key.join(", ") : "with one value for all"}.`),
    table(`Features of ${view.name}`, ["feature", "definition", "type", "computed"], view.features.map((feature) =>
      [[feature.name, stale.includes(feature.name) && tone("warn", " stale")], code(feature.definition), feature.type, feature.computed]))));
}

async function runsPage() {
  const { runs } = await api("v1/runs");
  if (runs.length === 0) return card("No batch has run yet", note(code("tandem batch"), " runs one. Its gate report and its features' drift then appear here."));
  const oldestFirst = runs.toReversed();
  const drifting = [...new Set(runs.flatMap((run) => Object.keys(run.features).filter((name) => run.features[name].drift != null)))];
  return [
    card("Feature drift", drifting.length === 0 ? note("Drift shows once two runs have had 200 keys or more.") : [
      note("The population stability index against the runs before. Above 0.25 is a large change."),
      chart("Each feature's drift, by run", "line", oldestFirst.map((run) => `run ${run.run}`),
        drifting.map((label) => ({ label, data: oldestFirst.map((run) => run.features[label]?.drift ?? null) })), { y: "drift", suggestedMax: 0.3 })]),
    card("Latest runs", runs.map((run, i) => {
      const checks = Object.entries(run.sources).flatMap(([source, { checks }]) => checks.map((check) => ({ source, ...check })));
      const failed = checks.filter(({ verdict }) => verdict !== "passed").length;
      return h("details", i === 0 ? { open: "" } : {},
        h("summary", {}, `Run ${run.run}, ${moment(run.started_at)}: `, run.view ? tone("good", `published view ${run.view}`) : tone("bad", "blocked"),
          failed > 0 && `, ${count(failed, "failed check")}`),
        note(Object.entries(run.sources).map(([name, batch]) => `${name}: ${count(batch.records, "new record")}, ${number(batch.quarantined)} quarantined. `), `It took ${run.seconds} s.`),
        checks.length === 0 ? note("No source declares a ", code("gate"), ".") : table("Gate", ["source", "check", "measure", "value", "allowed", "result"],
          checks.map((check) => [check.source, check.check, code(check.measure), check.value, check.allowed, tone(VERDICTS[check.verdict], check.verdict)])),
        Object.keys(run.features).length > 0 && table("Distributions", ["feature", "keys sampled", "nulls", "10%", "median", "90%", "drift"],
          Object.entries(run.features).map(([name, { keys, nulls, p10, p50, p90, drift }]) => [name, ...[keys, nulls, p10, p50, p90, drift].map(number)])));
    })),
  ];
}

async function quarantinePage() {
  const { sources } = await api("v1/quarantine");
  return [
    note("As of the last batch run. ", code("tandem quarantine"), " has the latest. Mend a type or a check, and the next run readmits its records."),
    Object.entries(sources).map(([name, reasons]) => card(name, reasons.length === 0 ? note("No record is quarantined.") : reasons.map(({ reason, records, latest }) => [
      h("h3", {}, `${count(records, "record")}: ${reason}`),
      table(reason, ["origin", "text"], latest.map(({ origin, text }) => [origin, code(text)])),
    ]))),
  ];
}

const reportPage = (kind, command) => async () => {
  const { report, saved_at: savedAt } = await api(`v1/reports/${kind}`);
  return report ? [note(`From ${moment(savedAt)}.`), REPORTS[kind](report)] : card("No report yet", note("Run ", code(command), ", and it appears here."));
};

const PAGES = {
  overview: ["Overview", overviewPage],
  features: ["Features", featuresPage],
  lookup: ["Lookup", lookupPage],
  runs: ["Batch runs", runsPage],
  quarantine: ["Quarantine", quarantinePage],
  parity: ["Parity", reportPage("parity", "tandem parity")],
  freshness: ["Freshness", reportPage("freshness", "tandem freshness ROWS")],
};
