// Refusals that a changed request gets past. No table of providers keeps up with every model and gateway,
// but a refusal says what it wants.
import type { Connection } from '../config/connection.ts';
import { type Quirks, quirksOf } from '../config/providers.ts';
import { ModelError } from './failure.ts';

/** How a model is asked. `afresh` leaves out all the opaque reasoning so far, and `dropsImages` all the images. */
export interface Manner {
  connection: Connection;
  afresh: boolean;
  dropsImages?: true;
}

type Change = Partial<Pick<Connection, 'thinking' | 'images' | 'maxOutputTokens'>> & {
  quirks?: Quirks;
  afresh?: true;
  dropsImages?: true;
};

const NOT_TAKEN = /not support|unsupported|not permitted|not allowed|unknown|unrecogni[sz]ed|invalid|cannot/i;

/** The first that fits and changes something is taken. `how` completes "Asking again …". */
const CURES: { says: RegExp[]; how: string; change: (asked: Connection, found: string[]) => Change }[] = [
  {
    says: [/missing a `?thought_signature/i],
    how: 'with a stand-in for the missing signature',
    change: () => ({ quirks: { demandsSignature: true } }),
  },
  {
    says: [/reasoning_content.{0,40}(is missing|must be passed back)/i],
    how: 'with reasoning on every earlier reply',
    change: () => ({ quirks: { standInReasoning: ' ' } }),
  },
  {
    says: [
      /signature.{0,12}in.{0,3}thinking|(invalid|corrupted) thought.signature|thought.signature is not valid|thinking.{0,60}cannot be modified|encrypted.content|item.{0,5}rs_\w+/i,
    ],
    how: 'without the earlier reasoning',
    change: () => ({ afresh: true }),
  },
  {
    says: [/messages.{0,60}reasoning/i, NOT_TAKEN],
    how: 'without the text of earlier reasoning',
    change: () => ({ quirks: { refusesReasoning: true } }),
  },
  {
    says: [/between_tools/],
    how: 'with thinking only between tools',
    change: ({ thinking }) => (thinking === 'off' ? { quirks: { thinksBetweenTools: true } } : {}),
  },
  {
    says: [/thinking|reasoning|effort/i, new RegExp(`${NOT_TAKEN.source}|mandatory|must be verified`, 'i')],
    how: 'at the nearest level of thinking',
    change: ({ thinking }) => ({
      thinking: thinking === 'off' ? 'low' : thinking === 'max' ? 'high' : undefined,
    }),
  },
  {
    says: [/use .?max_completion_tokens/i],
    how: 'with max_completion_tokens',
    change: () => ({ quirks: { outputField: 'max_completion_tokens' } }),
  },
  {
    says: [/(?:max_tokens: \d+ > |range of max_tokens [a-z ]+\[1, ?|supports at most )(\d+)/i],
    how: 'within its limit on output',
    change: (_, [, most]) => ({ maxOutputTokens: Number(most) }),
  },
  {
    says: [/stream_options/],
    how: 'without asking for token counts',
    change: () => ({ quirks: { refusesUsage: true } }),
  },
  {
    says: [/tool_stream/],
    how: 'without tool_stream',
    change: () => ({ quirks: { streamsToolsOnRequest: false } }),
  },
  {
    // One bad image in the history would fail every later request, and the refusal does not say which it is.
    says: [/image (exceeds|dimensions|format is)|(process( input)?|valid|unsupported) image\b/i],
    how: 'without the images so far',
    change: () => ({ dropsImages: true }),
  },
  {
    says: [/image|multi-?modal/i, /not support|only supported|unknown variant|no endpoints|not a multi/i],
    how: 'without the images',
    change: () => ({ images: false }),
  },
];

function changes(before: object, change: object): boolean {
  const known = new Map(Object.entries(before));
  return Object.entries(change).some(([key, value]) => known.get(key) !== value);
}

/** Undefined where nothing is left to try. Some servers refuse with a 500, so `unavailable` counts too. */
export function cureFor(error: unknown, manner: Manner): { manner: Manner; how: string } | undefined {
  if (!(error instanceof ModelError) || (error.kind !== 'rejected' && error.kind !== 'unavailable'))
    return undefined;
  const { connection } = manner;
  for (const { says, how, change } of CURES) {
    const found = says.map((words) => words.exec(error.message));
    if (found.includes(null)) continue;
    const {
      afresh = manner.afresh,
      dropsImages = manner.dropsImages,
      quirks = {},
      ...values
    } = change(connection, found[0] ?? []);
    if (
      !changes(manner, { afresh, dropsImages }) &&
      !changes(connection, values) &&
      !changes(quirksOf(connection), quirks)
    )
      continue;
    const learned = { ...connection.learned, ...quirks };
    return { manner: { connection: { ...connection, ...values, learned }, afresh, dropsImages }, how };
  }
  return undefined;
}
