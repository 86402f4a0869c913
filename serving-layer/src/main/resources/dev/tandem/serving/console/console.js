// Calls the server, shows the page that the address names, and says when either fails.

const main = document.querySelector("main");
const trouble = document.querySelector("#trouble");
let shown = new AbortController();

// A long past 2^53 keeps its digits.
const exactly = (_, value, { source }) => /^-?\d{16,}$/.test(source) && !Number.isSafeInteger(value) ? JSON.rawJSON(source) : value;

async function api(path, body) {
  const token = sessionStorage.getItem("token");
  const reply = await fetch(path, {
    method: body ? "POST" : "GET", body: body && JSON.stringify(body),
    headers: token ? { authorization: `Bearer ${token}` } : {}, signal: AbortSignal.timeout(20_000),
  }).catch(() => {
    throw new Error("The server does not answer. Check that it is running.");
  });
  const text = await reply.text();
  if (reply.ok) return JSON.parse(text, path === "v1/features" || path === "v1/alerts" ? exactly : undefined);
  const detail = reply.headers.get("content-type")?.includes("json") ? JSON.parse(text).detail : `The server answered ${reply.status}.`;
  throw Object.assign(new Error(detail), { status: reply.status });
}

// Runs a refresh every second until the signal is aborted.
async function repeat(signal, refresh) {
  while (!signal.aborted) {
    const failure = await refresh().then(() => null, (failure) => failure);
    if (signal.aborted) return;
    if (needsToken(failure)) return askForToken(failure);
    const text = failure ? `${failure.message} What is shown may be out of date; the page keeps trying.` : "";
    if (trouble.textContent !== text) trouble.textContent = text;
    await new Promise((resume) => setTimeout(resume, 1000));
  }
}

const needsToken = (failure) => failure?.status === 401 || failure?.status === 403;

function clear(element) {
  element.querySelectorAll(".chart").forEach((box) => box.chart.destroy());
  element.replaceChildren();
}

function askForToken(failure) {
  const token = h("input", { type: "password", required: "", pattern: "\\s*[!-~]+\\s*", autocomplete: "off" });
  const form = h("form", {}, field("token", token), h("button", {}, "Use it"));
  const refused = failure.status === 403 ? failure.message : sessionStorage.getItem("token") && "The server does not know that token.";
  form.onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.setItem("token", token.value.trim());
    show();
  };
  clear(main);
  main.append(card("This page needs a token", refused && h("p", { class: "bad", role: "alert" }, refused),
    note("Give one of the server's tokens.read or tokens.admin. It is kept until this tab is closed."), form));
  token.focus();
}

async function show() {
  shown.abort();
  const { signal } = shown = new AbortController();
  const name = Object.hasOwn(PAGES, location.hash.slice(1)) ? location.hash.slice(1) : "overview";
  const [title, page] = PAGES[name];
  document.title = `${title} · Tandem`;
  patch(document.querySelector("nav"), Object.entries(PAGES).map(([id, [label]]) => h("a", { href: `#${id}`, ...(id === name && { "aria-current": "page" }) }, label)));
  trouble.textContent = "";
  clear(main);
  main.append(h("h1", {}, title));
  try {
    const content = await page(signal);
    if (!signal.aborted) main.append(h("div", {}, content));
  } catch (failure) {
    if (signal.aborted) return;
    if (needsToken(failure)) return askForToken(failure);
    const again = h("button", {}, "Try again");
    again.onclick = show;
    main.append(card("This page cannot be shown", h("p", { class: "bad", role: "alert" }, failure.message), again));
  }
}

addEventListener("hashchange", () => {
  main.focus();
  show();
});
show();
