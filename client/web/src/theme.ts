// Light and dark. The colours are defined in styles/base.css; canvases read them from here.
import { computed, effect, signal } from "@preact/signals";

const KEY = "hooke.theme";
const system = matchMedia("(prefers-color-scheme: dark)");

function preferred(): boolean {
  const chosen = localStorage.getItem(KEY);
  return chosen ? chosen === "dark" : system.matches;
}

export const dark = signal(preferred());
system.addEventListener("change", () => (dark.value = preferred()));

/** Choosing what the system prefers goes back to following the system. */
export function toggleTheme(): void {
  dark.value = !dark.value;
  if (dark.value === system.matches) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, dark.value ? "dark" : "light");
}

export interface Palette {
  surface: string;
  text: string;
  muted: string;
  grid: string;
  solid: string;
  strand: string;
  strandTip: string;
  series: string[];
  font: string;
}

export const palette = computed((): Palette => {
  document.documentElement.dataset.theme = dark.value ? "dark" : "light";
  const style = getComputedStyle(document.documentElement);
  const read = (name: string): string => style.getPropertyValue(`--${name}`).trim();
  return {
    surface: read("surface"),
    text: read("text"),
    muted: read("muted"),
    grid: read("grid"),
    solid: read("solid"),
    strand: read("strand"),
    strandTip: read("strand-tip"),
    series: Array.from({ length: 8 }, (_, index) => read(`series-${index}`)),
    font: `11px ${read("sans")}`,
  };
});
effect(() => void palette.value);

export function seriesColor(index: number): string {
  const { series } = palette.value;
  return series[index % series.length];
}

export function prefersStill(): boolean {
  return matchMedia("(prefers-reduced-motion: reduce)").matches;
}
