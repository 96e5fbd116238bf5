// The frame around the views, and the choice of one by the address.
import { notices } from "./ui/actions";
import { div, h } from "./ui/dom";
import { icon, type IconName } from "./ui/icons";
import { emptyState } from "./ui/parts";
import { followTheme, toggleTheme } from "./ui/theme";
import { link, type View } from "./ui/view";
import { actorsView } from "./views/actors";
import { deadLettersView } from "./views/dead-letters";
import { documentView } from "./views/document";
import { documentsView } from "./views/documents";
import { eventsView } from "./views/events";
import { schedulesView } from "./views/schedules";
import { startView } from "./views/start";
import { traceView } from "./views/trace";
import { tracesView } from "./views/traces";

const ROUTES: { name: string; title: string; tab: IconName; show: (view: View) => void }[] = [
  { name: "start", title: "Start", tab: "start", show: startView },
  { name: "traces", title: "Traces", tab: "traces", show: tracesView },
  { name: "trace", title: "Trace", tab: "traces", show: traceView },
  { name: "documents", title: "Documents", tab: "documents", show: documentsView },
  { name: "document", title: "Document", tab: "documents", show: documentView },
  { name: "actors", title: "Actors", tab: "actors", show: actorsView },
  { name: "schedules", title: "Schedules", tab: "schedules", show: schedulesView },
  { name: "dead-letters", title: "Dead letters", tab: "dead-letters", show: deadLettersView },
  { name: "events", title: "Events", tab: "events", show: eventsView },
];

const tabs = new Map(
  ROUTES.filter(({ name, tab }) => name === tab).map(({ tab, title }) => [tab, link(tab, {}, icon(tab), title)]),
);
const main = h("main", { tabIndex: -1 });
let leaving = new AbortController();

function showView(): void {
  leaving.abort();
  leaving = new AbortController();
  const [, name = "", query = ""] = /^#?\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  const parameters = new URLSearchParams(query);
  const route = ROUTES.find((candidate) => candidate.name === (name || "traces"));
  for (const [tab, anchor] of tabs) anchor.ariaCurrent = tab === route?.tab ? "page" : null;
  document.title = `${route?.title ?? "Not found"} · Starflow`;

  const root = div("view");
  const banner = h("div", { className: "banner", role: "alert" });
  main.replaceChildren(banner, root);
  if (route) route.show({ root, banner, signal: leaving.signal, parameter: (key) => parameters.get(key) ?? "" });
  else root.append(emptyState("traces", "There is no such page", "Choose one from the menu."));
}

function start(): void {
  const brand = div("brand", h("img", { src: "/ui/icon.svg", alt: "" }), "Starflow");
  const theme = h("button", { className: "quiet theme", onclick: toggleTheme }, icon("theme"), "Light or dark");
  document.body.append(h("nav", { className: "menu", ariaLabel: "Main" }, brand, ...tabs.values(), theme), main, notices);
  addEventListener("hashchange", () => {
    showView();
    main.focus();
  });
  // Else a file that misses the drop zone would replace the console.
  for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
  showView();
}

followTheme();
addEventListener("DOMContentLoaded", start);
