// What a view keeps for when Back returns to it, and its address does not say: ticks, open groups, the way to earlier pages.
const MOST_VIEWS = 100;

const views = new Map<number, Map<string, unknown>>();
let present = new Map<string, unknown>();
let last = Date.now();

/** For a new view, which may be one that was left. Returns the number to give when it is returned to. */
export function useMemory(number = ++last): number {
  present = views.get(number) ?? new Map<string, unknown>();
  views.set(number, present);
  const [oldest = number] = views.keys();
  if (views.size > MOST_VIEWS) views.delete(oldest);
  return number;
}

/** What the view has under this name, which is `fresh` at first. The caller changes it in place. */
export function recall<Kept extends object>(name: string, fresh: Kept): Kept {
  if (!present.has(name)) present.set(name, fresh);
  return present.get(name) as Kept;
}
