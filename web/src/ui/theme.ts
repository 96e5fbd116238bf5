// Light or dark: as the system is, unless the user has chosen the other.
const STORED = "starflow-theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

function systemTheme(): string {
  return systemIsDark.matches ? "dark" : "light";
}

function apply(): void {
  document.documentElement.dataset.theme = localStorage.getItem(STORED) ?? systemTheme();
  dispatchEvent(new Event("themechange"));
}

export function followTheme(): void {
  systemIsDark.addEventListener("change", apply);
  apply();
}

export function toggleTheme(): void {
  const other = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  if (other === systemTheme()) localStorage.removeItem(STORED);
  else localStorage.setItem(STORED, other);
  apply();
}
