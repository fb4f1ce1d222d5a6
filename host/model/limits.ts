// What is known of a model from its name. `contextWindow` and `images` in a profile override it.
import type { Connection } from '../config/connection.ts';
import { vendorAt } from '../config/providers.ts';

/** Too small costs an early compaction, and too large one refused request: so unsure figures are low. */
const CONTEXT_WINDOWS: [RegExp, number][] = [
  [/^deepseek-(flash|v4)/, 1_000_000],
  [/^qwen(3[\d.]*)?(-coder)?-(plus|flash)/, 1_000_000],
  [/^qwen3[\d.]*-max/, 256_000],
  [/^glm-5\.3/, 1_000_000],
  [/^glm-(5|4\.[67]$)/, 200_000],
  [/^kimi-k3/, 1_000_000],
  [/^kimi-k2/, 256_000],
  [/^gemini-(?!.*(image|tts|live))/, 1_000_000],
  [/^gpt-5(?!.*chat)/, 272_000],
  [/^gpt-4\.1/, 1_000_000],
  [/^claude-((opus|sonnet)-(5|4-[6-8])|fable)/, 1_000_000],
  [/claude-/, 200_000],
];

export const ASSUMED_WINDOW = 128_000;

const TAKES_IMAGES =
  /claude-|gpt-(4o|4\.1|5)|gemini|deepseek-(v4-)?flash$|kimi-k(3|2\.[5-9])|-vl\b|\dvl\b|vision|llava|glm-[\d.]+v/;

/** Near enough for code and for Chinese alike, and on the safe side for English. */
const BYTES_PER_TOKEN = 3.5;

export const tokensIn = (text: string): number => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);

/** A server of one's own is started with any limit, whatever its model could take. */
export function knownWindow({ contextWindow, baseUrl, model }: Connection): number | undefined {
  if (contextWindow !== undefined || !vendorAt(baseUrl)) return contextWindow;
  return CONTEXT_WINDOWS.find(([names]) => names.test(model.toLowerCase()))?.[1];
}

export function takesImages({ images, model }: Connection): boolean {
  return images ?? TAKES_IMAGES.test(model.toLowerCase());
}
