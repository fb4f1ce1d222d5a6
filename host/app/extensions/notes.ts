// The model's part of /init. Its one way to write is a tool that adds lines, so no line of the user's can be lost.
import * as z from 'zod';
import type { Tool } from '../../conversation/tool.ts';
import { toolsIn } from '../../policy/tools.ts';
import { changeTool } from '../../tools/files/change.ts';
import { SeenFiles } from '../../tools/files/disk.ts';
import type { Kit } from '../chat/chat.ts';
import { PLACEHOLDERS } from '../settings/init.ts';

const ADD_NOTES = 'add_notes';
const MOST_NOTES = 30;

const oneLine = (longest: number): z.ZodString =>
  z
    .string()
    .trim()
    .min(1)
    .max(longest)
    .regex(/^[^\r\n]*$/, 'expected one line');

const note = z.object({ section: oneLine(60), text: oneLine(400) });
type Note = z.infer<typeof note>;

const bare = (line: string): string => line.trim().replace(/^([-*]|#+)\s+/, '');

/** A `#` in a block of code is a comment, and no heading. */
function headingsIn(lines: string[]): number[] {
  let isCode = false;
  return lines.flatMap((line, index) => {
    if (/^\s*(```|~~~)/.test(line)) isCode = !isCode;
    return !isCode && /^\ufeff?#{1,6}\s/.test(line) ? index : [];
  });
}

function withNote(before: string, { section, text }: Note): string {
  const end = before.includes('\r\n') ? '\r\n' : '\n';
  const lines = before.split(/(?<=\n)/);
  if (lines.some((line) => bare(line) === bare(text))) return before;
  const bullet = `- ${bare(text)}${end}`;
  const ended = (part: string): string => (part === '' || part.endsWith('\n') ? part : part + end);
  const headings = headingsIn(lines);
  const start = headings.find((at) => bare(lines[at] ?? '').toLowerCase() === bare(section).toLowerCase());
  if (start === undefined) return `${ended(before)}${end}## ${bare(section)}${end}${end}${bullet}`;
  const last = lines
    .slice(
      0,
      headings.find((at) => at > start),
    )
    .findLastIndex((line) => line.trim() !== '');
  const line = lines[last] ?? '';
  const gap = /^\s*[-*] /.test(line) ? '' : end;
  return lines.with(last, PLACEHOLDERS.includes(line.trim()) ? bullet : ended(line) + gap + bullet).join('');
}

/** Each note goes at the end of its section. Only the placeholders of moss's own first draft give way. */
export const withNotes = (text: string, notes: Note[]): string => notes.reduce(withNote, text);

function notesTool(file: string): Tool {
  return changeTool(new SeenFiles(), {
    name: ADD_NOTES,
    description: `Add bullet points to ${file}, each under a heading that is there or a new one. Nothing is removed.`,
    input: z.object({ notes: z.array(note).min(1).max(MOST_NOTES) }),
    edits: ({ notes }) => [{ path: file, apply: (before = '') => withNotes(before, notes) }],
  });
}

const promptFor = (file: string): string =>
  `Improve @${file} for a coding agent that is new to this project. Read the README, the build and CI files, and a little of the code. Then call ${ADD_NOTES} once, with at most 20 short notes that the file lacks: the layout, how to run one test, the target board and how to run on it, conventions, and what must not be changed. Write only what a file here shows, in the language of the project's docs, and no general advice. If a line that is there looks wrong, say so in your answer.`;

/** The model can only read, and add to `file`. Modes, rules and rewinds hold as for any edit. */
export function notesTurn(file: string): { prompt: string; kit: Kit } {
  return { prompt: promptFor(file), kit: { own: [notesTool(file)], usual: toolsIn('read') } };
}
