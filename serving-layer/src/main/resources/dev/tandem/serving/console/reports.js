// The reports of 'tandem freshness' and 'tandem parity', for the console and for files of their own.

const DESIGNS = {
  no_features: "no features",
  all_nightly: "all nightly",
  all_live: "all live",
  recommended: "as recommended",
  trained_live_served_nightly: "trained live, served nightly",
};

function bars(description, values, unit) {
  const box = chart(description, "bar", Object.keys(values), [{ label: unit, data: Object.values(values) }],
    { x: unit, indexAxis: "y", interaction: { mode: "nearest", axis: "y", intersect: false } });
  box.chart.options.scales.y.ticks.autoSkip = false;
  box.style.height = `${Math.max(10, 4 + 1.8 * Object.keys(values).length)}rem`;
  return box;
}

function freshnessReport({ rows, features, runs_a_day: runs, tolerance, model }) {
  const intervals = Object.keys(runs);
  const entries = Object.entries(features);
  return [
    card("How far a batch value is from the live one",
      note(`The mean distance over ${count(rows, "row")}. A refresh is recommended while that stays within ${number(100 * tolerance)}% `
        + "of the feature's spread, even if each run takes ten minutes."),
      chart("Each feature's distance against its spread, by the time between runs", "line",
        intervals.map((every) => [every, `${runs[every]} a day`]),
        entries.map(([label, { of_spread: shares }]) => ({ label, data: intervals.map((every) => 100 * shares[every]) })),
        { x: "a batch run every", y: "% of the spread" }),
      table("Distances", ["feature", "recommended", "spread", ...intervals], entries.map(([name, feature]) =>
        [name, h("strong", {}, feature.recommend), number(feature.spread), ...intervals.map((every) => number(feature.off_by[every]))]))),
    model ? [
      card(`The error in predicting ${model.label}`,
        note(`A gradient-boosted model, fitted on ${count(model.trained_on, "earlier row")} and tried on ${count(model.tested_on, "later row")}.`),
        bars("The model's error under each design", Object.fromEntries(Object.entries(DESIGNS).map(([key, name]) => [name, model.errors[key]])), "mean absolute error"),
        table("Errors", ["design", "mean absolute error"], Object.entries(DESIGNS).map(([key, name]) => [name, number(model.errors[key])]))),
      card("How much the model leans on each feature",
        bars("The error added by shuffling each feature", model.leans_on, "error added by shuffling it"),
        table("Reliance", ["feature", "error added"], Object.entries(model.leans_on).map(([name, added]) => [name, number(added)]))),
    ] : card("Model", note("Add ", code("--label COLUMN"), " to see what each design does to a model's error.")),
  ];
}

const parityVerdict = (report) => report.agrees ? tone("good", "Parity holds") : tone("bad", `${count(report.differing, "value")} differ`);

function parityReport(report) {
  const divergence = (found) => [
    h("h3", {}, `${found.feature} of ${json(found.key)} at ${found.at}`),
    table("Values", ["path", "value"], Object.entries(found.values).map(([path, value]) => [path, code(value)])),
  ];
  return [
    card(parityVerdict(report), note(`Over ${count(report.records, "record")} and ${count(report.rows, "row")}, compared to the bit.`),
      bars("How many values each path gave", report.compared, "values compared"),
      table("Paths", ["path", "values compared"], Object.entries(report.compared).map(([path, values]) => [path, number(values)]))),
    report.divergences.length > 0 && card("Findings", report.divergences.map(divergence)),
    report.smallest && card("The smallest case", divergence(report.smallest.divergence),
      table("Records", ["source", "batch runs before it", "record"], report.smallest.records.map((sent) => [sent.source, sent.cuts_before, code(sent.record)])),
      note("To repeat it: ", code(report.smallest.repeat))),
  ];
}

const REPORTS = { freshness: freshnessReport, parity: parityReport };
