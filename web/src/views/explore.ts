import { Explorer } from "../graph/explorer";
import { link } from "../ui/address";
import { div, h } from "../ui/dom";
import { note } from "../ui/parts";
import { NEVER, poll, type View } from "../ui/view";

export function exploreView(view: View): void {
  const about = note(
    "Open a node to expand it. Tick nodes, or Shift-click them, to work on several. The address keeps this view.",
  );
  view.root.append(
    h(
      "header",
      {},
      div("titles", div("title", h("h1", {}, "Explorer")), about),
      div("actions", link("explore", {}, "Start anew")),
    ),
  );
  const refresh = poll(view, async () => ((await explorer.show()) ? 1000 : NEVER));
  const explorer: Explorer = new Explorer(view, refresh);
}
