import type { Css, StylesheetJson } from "cytoscape";

/** In the present theme's colours. A `large` graph is bolder, and does without what is slow to draw. */
export function graphStyle(large: boolean): StylesheetJson {
  const theme = getComputedStyle(document.documentElement);
  const colour = (name: string): string => theme.getPropertyValue(`--${name}`).trim();
  const text = {
    "font-family": "Inter, system-ui, sans-serif",
    "min-zoomed-font-size": large ? 9 : 5,
    "text-background-color": colour("canvas"),
    "text-background-opacity": 0.85,
    "text-background-padding": "1px",
  };
  const ring = (name: string): object => ({ "outline-width": 3, "outline-offset": 3, "outline-color": colour(name) });
  const size = large ? "mapData(size, 0, 40, 10, 60)" : "data(size)";
  return [
    {
      selector: "core",
      style: {
        "outside-texture-bg-opacity": 0,
        "active-bg-opacity": 0,
        "selection-box-color": colour("accent"),
        "selection-box-opacity": 0.15,
      } as Css.Core,
    },
    {
      selector: "node",
      style: {
        ...text,
        label: "data(label)",
        width: size,
        height: size,
        "background-color": "data(colour)",
        color: colour("text"),
        "font-size": 13.5,
        "text-valign": "bottom",
        "text-margin-y": 7,
      },
    },
    {
      selector: "edge",
      style: {
        width: large ? 3 : 1.6,
        "line-color": colour("edge"),
        "curve-style": large ? "haystack" : "bezier",
        "target-arrow-shape": large ? "none" : "triangle",
        "target-arrow-color": colour("edge"),
        "arrow-scale": 0.9,
        events: "no",
      },
    },
    { selector: "edge[!label]", style: { "line-style": large ? "solid" : "dashed" } },
    { selector: "node[mark = 'shared']", style: { ...ring("edge"), "outline-style": "dashed" } },
    { selector: "node[mark = 'working']", style: { ...ring("accent"), "outline-opacity": 0.45 } },
    { selector: "node[mark = 'stopped']", style: { ...ring("amber"), shape: "round-rectangle" } },
    { selector: "node[mark = 'failed']", style: { ...ring("red"), shape: "diamond" } },
    { selector: "node[?folded]", style: { "font-weight": 700, "border-width": 3, "border-color": colour("text") } },
    {
      selector: "node.picked",
      style: { "border-width": 5, "border-color": colour("accent"), "font-weight": 700, color: colour("accent") },
    },
    {
      selector: "node.chosen",
      style: {
        "font-weight": 700,
        "underlay-color": colour("accent"),
        "underlay-opacity": 0.25,
        "underlay-padding": 11,
        "underlay-shape": "ellipse",
      },
    },
    {
      selector: "edge.chosen",
      style: { width: large ? 4 : 2.2, "line-color": colour("accent"), "target-arrow-color": colour("accent") },
    },
    {
      selector: "edge.named",
      style: { ...text, label: "data(label)", color: colour("muted"), "font-size": 10, "text-rotation": "autorotate" },
    },
  ];
}
