// The value of `holdLink`, which commands also read without the schema.
import { parseDuration } from '../../shared/duration.ts';

export const HOLD_RULE = 'must be "off", or a duration with its unit, such as 30s, 10m or 8h';

/** In milliseconds, and 0 for off. */
export function parseHold(text: string): number | undefined {
  return text.trim().toLowerCase() === 'off' ? 0 : parseDuration(text);
}
