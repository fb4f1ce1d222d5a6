// A conversation as a file, to read or to carry to another machine.
import { statSync } from 'node:fs';
import * as z from 'zod';
import { Exit, messageOf, MossError } from '../../../shared/error.ts';
import type { Message } from '../../../shared/message.ts';
import { readStart } from '../../../shared/read-start.ts';
import { decodeText } from '../../../shared/text.ts';
import { describeIssues, describeSyntaxError } from '../../config/complaints.ts';
import type { ConversationEvent } from '../../ledger/events/conversation.ts';
import { NO_USAGE } from '../../ledger/fold.ts';
import type { StoredRun } from '../../ledger/store.ts';
import { historyOf, standing } from '../../conversation/history.ts';
import { seedSession } from './store.ts';

const FORMAT = 'moss-conversation';
const VERSION = 1;
const LARGEST_BYTES = 256 * 2 ** 20;

const images = z.array(z.object({ mediaType: z.string(), base64: z.string() })).optional();

const messageSchema = z.discriminatedUnion('role', [
  z.object({
    role: z.literal('user'),
    from: z.enum(['user', 'moss']).default('user'),
    text: z.string(),
    images,
  }),
  z.object({
    role: z.literal('assistant'),
    text: z.string(),
    reasoning: z.string().optional(),
    toolCalls: z.array(z.object({ id: z.string(), name: z.string(), arguments: z.string() })),
    replay: z
      .object({
        origin: z.string(),
        data: z.unknown(),
        prefix: z.string().optional(),
        afresh: z.boolean().optional(),
      })
      .optional(),
  }),
  z.object({
    role: z.literal('tool'),
    callId: z.string(),
    name: z.string(),
    text: z.string(),
    images,
    isError: z.boolean(),
  }),
]);

const conversationSchema = z.object({
  format: z.literal(FORMAT),
  version: z.literal(VERSION),
  title: z.string(),
  model: z.string().nullable(),
  messages: z.array(messageSchema).min(1),
});

export type ConversationFile = z.infer<typeof conversationSchema>;

export function exportSession({ record, entries }: StoredRun): ConversationFile {
  const log = standing(entries).filter((entry) => entry.type !== 'compacted');
  const senders = log.flatMap((entry) => (entry.type === 'user_message' ? entry.from : []));
  const messages = historyOf(log).map((message) =>
    message.role === 'user' ? { ...message, from: senders.shift() ?? 'user' } : message,
  );
  return { format: FORMAT, version: VERSION, title: record.goal, model: record.model, messages };
}

const headerSchema = z.object({ format: z.literal(FORMAT), version: z.number() });

export function readConversation(path: string): ConversationFile {
  const refusal = (why: string, next = 'moss sessions export --output FILE writes such a file.'): MossError =>
    new MossError(Exit.usage, `Cannot import ${path}: ${why}`, { next });
  let text = '';
  let value: unknown;
  try {
    const bytes = statSync(path).size > LARGEST_BYTES ? undefined : readStart(path, LARGEST_BYTES + 1);
    if (!bytes || bytes.length > LARGEST_BYTES) throw new Error('it is larger than 256 MiB.');
    text = decodeText(bytes);
    value = JSON.parse(text);
  } catch (error) {
    throw refusal(error instanceof SyntaxError ? describeSyntaxError(text, error) : messageOf(error));
  }
  const header = headerSchema.safeParse(value).data;
  if (!header) throw refusal('it is not a conversation that moss exported.');
  if (header.version > VERSION)
    throw refusal(`it has format ${header.version}, from a newer moss.`, 'Upgrade moss.');
  const parsed = conversationSchema.safeParse(value);
  if (!parsed.success) throw refusal(describeIssues(parsed.error, conversationSchema));
  if (parsed.data.messages[0]?.role !== 'user')
    throw refusal('it does not begin with a message from the user.');
  return parsed.data;
}

function resultsAfter(messages: Message[], index: number): Extract<Message, { role: 'tool' }>[] {
  const next = messages[index + 1];
  return next?.role === 'tool' ? [next, ...resultsAfter(messages, index + 1)] : [];
}

/** Calls that the file leaves unfinished are closed here, so that an imported file cannot make moss run anything. */
function eventsOf({ messages, model }: ConversationFile): ConversationEvent[] {
  return messages.flatMap((message, index): ConversationEvent[] => {
    if (message.role === 'tool') return [];
    if (message.role === 'user') {
      return [{ type: 'user_message', from: message.from, text: message.text, images: message.images }];
    }
    const results = resultsAfter(messages, index);
    const outcomes = message.toolCalls.map(({ id, name }): ConversationEvent => {
      const result = results.find((candidate) => candidate.callId === id);
      const { text = 'No result was recorded.', isError = true } = result ?? {};
      return { type: 'tool_finished', callId: id, name, text, isError, images: result?.images };
    });
    return [{ type: 'turn', model: model ?? 'unknown', message, usage: NO_USAGE }, ...outcomes];
  });
}

/** Returns the new conversation's id. */
export function importSession(workspace: string, file: ConversationFile): string {
  return seedSession(
    workspace,
    { goal: file.title, model: file.model ?? undefined },
    eventsOf(file),
    'Imported.',
  );
}

/** A fence longer than any in the text, so that the text stays text. */
function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}\n${text.trimEnd()}\n${fence}`;
}

/** Prompts are numbered as a rewind counts them. */
export function toMarkdown({ messages }: ConversationFile): string {
  let prompts = 0;
  const blocks = messages.flatMap((message) => {
    if (message.role === 'user')
      return [message.from === 'user' ? `## Prompt ${++prompts}` : '### moss', message.text];
    if (message.role === 'tool') return [`${message.isError ? 'Error' : 'Result'}:`, fenced(message.text)];
    return [
      '### Model',
      message.text,
      ...message.toolCalls.map((call) => fenced(`${call.name} ${call.arguments}`)),
    ];
  });
  return blocks.filter(Boolean).join('\n\n');
}
