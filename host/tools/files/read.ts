import * as z from 'zod';
import { maskSecrets } from '../../../shared/secrets.ts';
import { plural } from '../../../shared/text.ts';
import { defineTool, type Tool, type ToolResult } from '../../conversation/tool.ts';
import { isBinary, readBytes, type SeenFiles } from './disk.ts';
import { decodeFile } from './encoding.ts';
import { linesOf } from './losses.ts';
import { resolvePath } from './path.ts';

const PAGE_LINES = 2000;
/** A page ends by itself, short of where a long tool result would lose its middle. */
const PAGE_CHARACTERS = 24_000;
const LINE_CHARACTERS = 2000;
/** What providers take once it is base64. */
const LARGEST_IMAGE_BYTES = 3_750_000;

/** A provider refuses an image whose type is not the one declared, and a browser saves WebP under any name. */
function imageType(bytes: Buffer): string | undefined {
  const head = bytes.toString('latin1', 0, 12);
  if (head.startsWith('\x89PNG')) return 'image/png';
  if (head.startsWith('\xff\xd8\xff')) return 'image/jpeg';
  if (/^GIF8[79]a/.test(head)) return 'image/gif';
  return /^RIFF[^]{4}WEBP/.test(head) ? 'image/webp' : undefined;
}

function page(text: string, first: number, most: number): ToolResult & { lines: string[] } {
  if (text === '') return { text: 'The file is empty.', summary: 'empty', lines: [] };
  const lines = text.replace(/\r?\n$/, '').split(/\r?\n/);
  if (first > lines.length) throw new Error(`The file has only ${plural(lines.length, 'line')}.`);
  const shown: string[] = [];
  let size = 0;
  for (const line of lines.slice(first - 1, first - 1 + most)) {
    const cut = line.length > LINE_CHARACTERS ? `${line.slice(0, LINE_CHARACTERS)}[line cut]` : line;
    const numbered = `${first + shown.length}\t${cut}`;
    size += numbered.length + 1;
    if (size > PAGE_CHARACTERS) break;
    shown.push(numbered);
  }
  const summary = plural(shown.length, 'line');
  const next = first + shown.length;
  if (next <= lines.length) shown.push(`[${lines.length} lines in all. Go on with offset ${next}.]`);
  return { text: shown.join('\n'), summary, lines: lines.slice(first - 1, next - 1) };
}

export function readTool(seen: SeenFiles): Tool {
  return defineTool({
    name: 'read_file',
    description: 'Read a text file with line numbers, from line `offset`; or an image.',
    input: z.object({
      path: z.string(),
      offset: z.int().min(0).optional(),
      limit: z.int().min(1).optional(),
    }),
    effects: ({ path }, { workspace }) => [{ kind: 'read', path: resolvePath(workspace, path) }],
    async run(input, { workspace }) {
      const path = resolvePath(workspace, input.path);
      const bytes = readBytes(path);
      if (bytes === undefined) throw new Error(`${input.path} does not exist.`);
      const mediaType = imageType(bytes);
      if (mediaType !== undefined && isBinary(bytes)) {
        if (bytes.length > LARGEST_IMAGE_BYTES)
          throw new Error(`${input.path} is over 3.75 MB. Scale it down.`);
        return {
          text: `Image ${input.path}.`,
          summary: 'image',
          images: [{ mediaType, base64: bytes.toString('base64') }],
        };
      }
      if (isBinary(bytes))
        throw new Error(`${input.path} is not UTF-8 text (${plural(bytes.length, 'byte')}).`);
      const { shown, note } = decodeFile(bytes);
      const { lines, ...result } = page(maskSecrets(shown), input.offset || 1, input.limit ?? PAGE_LINES);
      seen.remember(path, bytes, linesOf(lines.join('\n')));
      return note ? { ...result, text: `[${note}]\n${result.text}` } : result;
    },
  });
}
