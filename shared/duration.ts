const UNIT_MS = new Map([
  ['ms', 1],
  ['s', 1000],
  ['sec', 1000],
  ['m', 60_000],
  ['min', 60_000],
  ['h', 3_600_000],
  ['d', 86_400_000],
]);

/** `500ms`, `2.5 s`, `5m`, `8h` or `7d` in milliseconds. A bare number is ambiguous, unless it is 0. */
export function parseDuration(text: string): number | undefined {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?|\.\d+)\s*([a-z]*)$/.exec(text.trim().toLowerCase()) ?? [];
  if (amount === undefined) return undefined;
  const scale = unit === '' && Number(amount) === 0 ? 1 : UNIT_MS.get(unit);
  return scale === undefined ? undefined : Number(amount) * scale;
}

export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)}ms`;
  if (ms < 120_000) return `${Number((ms / 1000).toFixed(1))}s`;
  const seconds = Math.round(ms / 1000);
  const [large, small, units] =
    seconds < 3600
      ? [Math.floor(seconds / 60), seconds % 60, 'ms']
      : [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, 'hm'];
  return `${large}${units.charAt(0)}${small ? ` ${small}${units.charAt(1)}` : ''}`;
}

/** A timer that is set for longer fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Keys that follow one another more closely than this were pasted. */
export const PASTE_GAP_MS = 25;
