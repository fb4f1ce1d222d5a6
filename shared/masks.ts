// Replacing secrets in text. The host and the board both do it, each with the secrets that it knows.

export const SECRET_MASK = '[secret]';

/** Each text that must not be shown, with what stands in its place. */
export type Masks = ReadonlyMap<string, string>;

/** A shorter piece of a secret tells nothing, and is often the start of an ordinary word. */
const SHORTEST_PIECE = 6;

export function maskWith(masks: Masks, text: string): string {
  let masked = text;
  // The longest first: masking a secret inside another would leave the rest of that one in view.
  const found = [...masks].filter(([secret]) => text.includes(secret));
  for (const [secret, mask] of found.toSorted(([a], [b]) => b.length - a.length)) {
    // A PIN's digits may also occur inside a figure.
    const pattern = /^\d+$/.test(secret) ? new RegExp(`(?<!\\d\\.?)${secret}(?!\\.?\\d)`, 'g') : secret;
    masked = masked.replaceAll(pattern, () => mask);
  }
  return masked;
}

/** The length of the longest proper part of a secret that `fits`, or 0. */
function longestPiece(masks: Masks, fits: (secret: string, length: number) => boolean): number {
  let longest = 0;
  for (const secret of masks.keys()) {
    for (let length = secret.length - 1; length > longest; length--) {
      if (fits(secret, length)) longest = length;
    }
  }
  return longest;
}

const begunAtEnd = (masks: Masks, text: string): number =>
  longestPiece(
    masks,
    (secret, length) => text[text.length - length] === secret[0] && text.endsWith(secret.slice(0, length)),
  );

/** For text that was cut before it could be masked: a piece of a secret at either end goes too. */
export function maskCutWith(masks: Masks, text: string): string {
  // `NAME=value` begins with a name, which is no secret.
  const whole = new Map([...masks].filter(([, mask]) => mask === SECRET_MASK));
  let masked = maskWith(masks, text);
  const last = begunAtEnd(whole, masked);
  if (last >= SHORTEST_PIECE) masked = masked.slice(0, -last) + SECRET_MASK;
  const first = longestPiece(whole, (secret, length) => masked.startsWith(secret.slice(-length)));
  return first >= SHORTEST_PIECE ? SECRET_MASK + masked.slice(first) : masked;
}

/** Latin-1 has one character for each byte, so text in any encoding passes through unchanged. */
const bytewise = (text: string): string => Buffer.from(text).toString('latin1');

/** Masks bytes that come in pieces. What may be the start of a secret waits for the next piece. */
export class MaskedStream {
  readonly #masks: Masks;
  #held = '';

  constructor(masks: Masks) {
    this.#masks = new Map([...masks].map(([secret, mask]) => [bytewise(secret), bytewise(mask)]));
  }

  push(data: Buffer): Buffer {
    if (this.#masks.size === 0) return data;
    const text = maskWith(this.#masks, this.#held + data.toString('latin1'));
    const safe = text.length - begunAtEnd(this.#masks, text);
    this.#held = text.slice(safe);
    return Buffer.from(text.slice(0, safe), 'latin1');
  }

  end(): Buffer {
    const rest = this.#held;
    this.#held = '';
    return Buffer.from(rest, 'latin1');
  }
}
