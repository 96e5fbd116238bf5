// A dtype has one colour everywhere, which reads on light and on dark.
const COMMON = new Map([
  ["", "#9ca3af"],
  ["relation", "#94a3b8"],
  ["target", "#7c6cf0"],
  ["domain", "#3b8ef3"],
  ["host", "#14b8a6"],
  ["url", "#e879c0"],
  ["message", "#84b818"],
  ["person", "#f08a4b"],
  ["user", "#b569ee"],
  ["email", "#c9b72c"],
  ["org", "#b08968"],
]);

export function colourOf(dtype: string): string {
  let hash = 0;
  for (let i = 0; i < dtype.length; i++) hash = (hash * 31 + dtype.charCodeAt(i)) % 65521;
  return COMMON.get(dtype) ?? `hsl(${(hash * 137) % 360}, 52%, ${48 + (hash % 3) * 7}%)`;
}
