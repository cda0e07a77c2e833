// Numbers and tables as text.

/** At most `digits` significant digits, with an exponent only where it is shorter to read. */
export function formatNumber(value: number, digits = 4): string {
  if (!Number.isFinite(value)) return "–";
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-3 || size >= 1e6)) {
    return value
      .toExponential(digits - 1)
      .replace(/\.?0*e/, "e")
      .replace("e+", "e");
  }
  return String(Number(size >= 10 ** digits ? value.toFixed(0) : value.toPrecision(digits)));
}

/** A user's text, with a space for each character that would reorder or break the line around it. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, " ");
}

export function plural(count: number | bigint, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${Number(count) === 1 ? "" : "s"}`;
}

/** The largest of 1, 2 and 5 times a power of ten that is at most `value`, which is positive. */
export function roundDown(value: number): number {
  const power = Math.floor(Math.log10(value) + 1e-9);
  const lead = [5, 2].find((digit) => Number(`${digit}e${power}`) <= value * (1 + 1e-9)) ?? 1;
  return Number(`${lead}e${power}`);
}

/** Numbers read back exactly. */
export function csvLine(cells: readonly (string | number)[]): string {
  const spell = (cell: string | number): string =>
    typeof cell === "string" && /[",;\t\r\n]/.test(cell)
      ? `"${cell.replaceAll('"', '""')}"`
      : String(cell);
  return cells.map(spell).join(",") + "\n";
}

/** A scene's label as the stem of a file's name. */
export function fileStem(label: string): string {
  const words = label.match(/[\p{L}\p{N}]+/gu) ?? ["scene"];
  return words.join("_").slice(0, 60);
}
