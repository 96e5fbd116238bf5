// The frame around the views, and which there are.
import { notices } from "./ui/actions";
import { link } from "./ui/address";
import { guardAim } from "./ui/aim";
import { div, h } from "./ui/dom";
import { icon, type IconName } from "./ui/icons";
import { emptyState } from "./ui/parts";
import { keyButton } from "./ui/role";
import { route } from "./ui/router";
import { searchBox } from "./ui/search-box";
import { followTheme, toggleTheme } from "./ui/theme";
import type { View } from "./ui/view";
import { actorsView } from "./views/actors";
import { deadLettersView } from "./views/dead-letters";
import { diffView } from "./views/diff";
import { documentView } from "./views/document";
import { documentsView } from "./views/documents";
import { eventsView } from "./views/events";
import { exploreView } from "./views/explore";
import { retractionsView } from "./views/retractions";
import { schedulesView } from "./views/schedules";
import { addFiles, startView } from "./views/start";
import { traceView } from "./views/trace";
import { tracesView } from "./views/traces";

const ROUTES: { name: string; title: string; tab: IconName; show: (view: View) => void }[] = [
  { name: "start", title: "Start", tab: "start", show: startView },
  { name: "documents", title: "Documents", tab: "documents", show: documentsView },
  { name: "document", title: "Document", tab: "documents", show: documentView },
  { name: "explore", title: "Explorer", tab: "explore", show: exploreView },
  { name: "traces", title: "Traces", tab: "traces", show: tracesView },
  { name: "trace", title: "Trace", tab: "traces", show: traceView },
  { name: "diff", title: "Changes", tab: "traces", show: diffView },
  { name: "retractions", title: "Retractions", tab: "retractions", show: retractionsView },
  { name: "actors", title: "Actors", tab: "actors", show: actorsView },
  { name: "schedules", title: "Schedules", tab: "schedules", show: schedulesView },
  { name: "dead-letters", title: "Dead letters", tab: "dead-letters", show: deadLettersView },
  { name: "events", title: "Events", tab: "events", show: eventsView },
];

const tabs = new Map(
  ROUTES.filter(({ name, tab }) => name === tab).map(({ tab, title }) => [tab, link(tab, {}, icon(tab), title)]),
);

function open(view: View): void {
  const found = ROUTES.find(({ name }) => name === view.name);
  for (const [tab, anchor] of tabs) anchor.ariaCurrent = tab === found?.tab ? "page" : null;
  if (found) tabs.get(found.tab)?.scrollIntoView({ block: "nearest", inline: "center" });
  document.title = `${found?.title ?? "Not found"} · Starflow`;
  // The menu leads back to the explorer as it was left.
  if (view.name === "explore") {
    view.signal.addEventListener("abort", () => tabs.get("explore")?.setAttribute("href", view.addressWith({ node: "" })));
  }
  if (found) found.show(view);
  else view.root.append(emptyState("traces", "There is no such page", "Choose one from the menu."));
}

function start(): void {
  const brand = div("brand", h("img", { src: "/ui/icon.svg", alt: "" }), "Starflow");
  const theme = h("button", { className: "quiet theme", onclick: toggleTheme }, icon("theme"), "Light or dark");
  const menu = h("nav", { className: "menu", ariaLabel: "Main" }, brand, ...tabs.values(), theme, keyButton());
  const main = h("main", { tabIndex: -1 });
  document.body.append(menu, div("page", searchBox(), main), notices);
  // A file may be dropped anywhere.
  for (const type of ["dragover", "drop"] as const) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      if (type === "drop") addFiles([...event.dataTransfer.files]);
    });
  }
  guardAim();
  route(main, open);
}

followTheme();
addEventListener("DOMContentLoaded", start);
