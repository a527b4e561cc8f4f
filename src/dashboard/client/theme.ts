/** The system's choice holds until the person makes their own. */
export function applyTheme(): void {
  document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";
}

export function switchTheme(): void {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (localStorage.getItem("theme") ?? system) === "dark" ? "light" : "dark";
  if (next === system) localStorage.removeItem("theme");
  else localStorage.setItem("theme", next);
  applyTheme();
}
