const numbers = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const UNITS = [
  ["d", 86400],
  ["h", 3600],
  ["min", 60],
] as const;

export function number(value: number): string {
  return numbers.format(value);
}

export function count(value: number, noun: string): string {
  return `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
}

export function sum(counts: Record<string, number> = {}): number {
  return Object.values(counts).reduce((all, each) => all + each, 0);
}

export function duration(seconds: number): string {
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? ["s", 1];
  return `${number(seconds / size)} ${unit}`;
}

export function fromNow(date: Date): string {
  const seconds = Math.round((date.getTime() - Date.now()) / 1000);
  const size = UNITS.find(([, size]) => Math.abs(seconds) >= size)?.[1] ?? 1;
  const distance = duration(Math.round(Math.abs(seconds) / size) * size);
  if (seconds > 0) return `in ${distance}`;
  return seconds > -10 ? "just now" : `${distance} ago`;
}

export function shorten(text: string, most: number): string {
  if (text.length <= most) return text;
  return `${text.slice(0, most - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

export function asText(value: unknown): string {
  if (value === undefined) return "";
  return typeof value === "string" ? value : JSON.stringify(value);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : asText(error);
}
