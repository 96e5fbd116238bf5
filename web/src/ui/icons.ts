const SHAPES = {
  start: "M10 4v12M4 10h12",
  traces: "M7 10a2 2 0 1 0-4 0 2 2 0 0 0 4 0m10-5a2 2 0 1 0-4 0 2 2 0 0 0 4 0m0 10a2 2 0 1 0-4 0 2 2 0 0 0 4 0M7 9l6-3m-6 5 6 3",
  documents: "M5 3h6l4 4v10H5zm6 0v4h4m-7 4h4m-4 3h4",
  explore: "M17 10a7 7 0 1 0-14 0 7 7 0 0 0 14 0m-4-3-1.5 4.5L7 13l1.5-4.5z",
  search: "M14 9A5 5 0 1 0 4 9a5 5 0 0 0 10 0m-1.5 3.5L17 17",
  retractions: "M7 4 3 8l4 4M3 8h9a4 4 0 0 1 0 8H8",
  key: "M9 13a3 3 0 1 0-6 0 3 3 0 0 0 6 0m-1-2 8-8m-3 3 2 2",
  actors: "m11 3-6 8h5l-1 6 6-8h-5z",
  schedules: "M17 10a7 7 0 1 0-14 0 7 7 0 0 0 14 0m-7-4v4l3 2",
  "dead-letters": "M3 5h14v10H3zm0 1 7 5 7-5",
  events: "M2 10h4l2-5 4 10 2-5h4",
  theme: "M16.5 12A7 7 0 0 1 8 3.5 7 7 0 1 0 16.5 12",
  upload: "M10 13V4M6 8l4-4 4 4M4 13v3h12v-3",
  out: "M4 10h12",
  fit: "M4 8V4h4m4 0h4v4m0 4v4h-4m-4 0H4v-4",
};

export type IconName = keyof typeof SHAPES;

export function icon(name: IconName): SVGElement {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("viewBox", "0 0 20 20");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", SHAPES[name]);
  return svg;
}
