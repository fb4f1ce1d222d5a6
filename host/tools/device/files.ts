// Looking at a board, and its files.
import * as z from 'zod';
import { messageOf } from '../../../shared/error.ts';
import { Disk, MOST_FILE_BYTES } from '../../../shared/probe-wire.ts';
import { maskCutSecrets } from '../../../shared/secrets.ts';
import { formatBytes } from '../../../shared/size.ts';
import { plural } from '../../../shared/text.ts';
import { defineTool, type Tool, type ToolContext, type ToolResult } from '../../conversation/tool.ts';
import {
  listBoardFolder,
  readBoardFile,
  writeBoardFile,
  type BoardListing,
} from '../../device/fleet/files.ts';
import { probe, PROBE_NAMES } from '../../device/fleet/probes.ts';
import type { Effect } from '../../policy/effect.ts';
import type { Board } from '../../device/link/board.ts';
import { applyEdit, diffOf } from '../files/change.ts';
import { isBinary } from '../files/disk.ts';
import { replacement, replacing } from '../files/edit.ts';
import { decodeFile } from '../files/encoding.ts';
import { deviceName, type Boards } from './boards.ts';
import { fileEffects } from './effects.ts';

/** A page ends by itself, short of where a long tool result would lose its middle. */
const PAGE_BYTES = 24_000;

const fileInput = z.object({ path: z.string(), device: deviceName });

function describeListing({ path, entries, total }: BoardListing): string {
  const lines = entries.map(({ name, kind, size, target }) => {
    if (kind === 'folder') return `${name}/`;
    return kind === 'link' ? `${name} -> ${target}` : `${name} (${formatBytes(size)})`;
  });
  return [`${path}:`, ...lines, ...(total > lines.length ? [`[${total - lines.length} more]`] : [])].join(
    '\n',
  );
}

const editInput = replacement.extend({ device: deviceName });

function shownText(path: string, bytes: Buffer): string {
  if (isBinary(bytes)) throw new Error(`${path} is not UTF-8 text. device_capture can fetch it.`);
  const { shown, note } = decodeFile(bytes);
  return (note ? `[${note}]\n` : '') + maskCutSecrets(shown);
}

async function readPage(
  board: Board,
  path: string,
  offset: number,
  signal: AbortSignal,
): Promise<ToolResult> {
  const file = await readBoardFile(board, path, { offset, maxBytes: PAGE_BYTES, signal });
  const whole = Buffer.from(file.content, file.encoding);
  // In another encoding, only a line's end is known not to be inside a character.
  const endsAtLine = file.truncated && file.encoding !== 'utf8' && whole.includes('\n');
  const bytes = endsAtLine ? whole.subarray(0, whole.lastIndexOf('\n') + 1) : whole;
  const more = file.truncated ? `\n[Go on with offset ${offset + bytes.length}.]` : '';
  return {
    text: shownText(file.path, bytes) + more || 'The file is empty.',
    summary: `${board.id}: ${formatBytes(bytes.length)}`,
  };
}

async function readTail(board: Board, path: string, most: number, signal: AbortSignal): Promise<ToolResult> {
  let offset = 0;
  let file = await board.call(Disk.Read, { path, maxBytes: PAGE_BYTES }, { signal });
  if (file.truncated) {
    offset = file.size - PAGE_BYTES;
    if (offset <= 0) throw new Error(`${file.path} does not say how long it is. Use device_exec with tail.`);
    file = await board.call(Disk.Read, { path, offset, maxBytes: PAGE_BYTES }, { signal });
  }
  // The page's first line is cut, and half of a secret could not be masked.
  const start = offset === 0 ? 0 : file.data.indexOf('\n') + 1 || file.data.length;
  const lines = file.data
    .subarray(start)
    .toString('latin1')
    .split(/(?<=\n)/)
    .slice(-most);
  const text = shownText(file.path, Buffer.from(lines.join(''), 'latin1')).trimEnd();
  return {
    text: `${text}\n[For what is added later, read from offset ${offset + file.data.length}.]`,
    summary: `${board.id}: the last ${plural(lines.length, 'line')}`,
  };
}

async function planEdit(
  board: Board,
  edit: z.infer<typeof editInput>,
  { signal, workspace }: ToolContext,
): Promise<{ bytes: Buffer; diff: string }> {
  const file = await board.call(Disk.Read, { path: edit.path, maxBytes: MOST_FILE_BYTES }, { signal });
  try {
    if (file.truncated) throw new Error(`It is over ${formatBytes(MOST_FILE_BYTES)}.`);
    const { bytes = file.data, ...texts } = applyEdit(replacing(edit), file.data);
    return { bytes, diff: await diffOf([{ path: file.path, ...texts }], workspace) };
  } catch (error) {
    throw new Error(`${file.path} was not changed. ${messageOf(error)}`, { cause: error });
  }
}

async function write(board: Board, path: string, bytes: Buffer, signal: AbortSignal): Promise<ToolResult> {
  const written = await writeBoardFile(board, path, bytes, { signal });
  const kept = written.kept && `; what it held is kept as ${written.kept}`;
  const summary = `${board.id}: wrote ${formatBytes(bytes.length)} to ${written.path}${kept}`;
  return { text: summary, summary };
}

export function deviceFileTools(boards: Boards): Tool[] {
  const effectsOf = async (
    kind: 'device_read' | 'device_write',
    { path = '~', device }: Partial<z.infer<typeof fileInput>>,
    context: ToolContext,
  ): Promise<Effect[]> => fileEffects(await boards.open(device, context), kind, path, context.signal);
  return [
    defineTool({
      name: 'device_probe',
      description:
        "Read a board's info, resources (CPU, memory, disk, BPU), temperature, processes, network, cameras or robotics (ROS, TROS) stack.",
      deferred: true,
      input: z.object({ probe: z.enum(PROBE_NAMES).exclude(['file_read', 'file_list']), device: deviceName }),
      effects: (input, context) => effectsOf('device_read', input, context),
      async run(input, context) {
        const { board } = await boards.open(input.device, context);
        const report = await probe(board, input.probe, { signal: context.signal });
        // Warnings advise the user to change the board's logins, which is not the model's business.
        const text = JSON.stringify({ ...report, warnings: undefined });
        return { text, summary: `${board.id}: ${input.probe}` };
      },
    }),
    defineTool({
      name: 'device_file_read',
      description:
        'Read a text file on a board, from byte `offset`, or its last `tail` lines. A relative path starts at its home folder.',
      deferred: true,
      input: fileInput.extend({ offset: z.int().min(0).optional(), tail: z.int().min(1).optional() }),
      effects: (input, context) => effectsOf('device_read', input, context),
      async run({ path, device, offset = 0, tail }, context) {
        if (tail && offset) throw new Error('Give either offset or tail.');
        const { board } = await boards.open(device, context);
        return tail
          ? readTail(board, path, tail, context.signal)
          : readPage(board, path, offset, context.signal);
      },
    }),
    defineTool({
      name: 'device_file_list',
      description: 'List a folder on a board. Default: its home folder.',
      deferred: true,
      input: fileInput.partial(),
      effects: (input, context) => effectsOf('device_read', input, context),
      async run({ path = '~', device }, context) {
        const { board } = await boards.open(device, context);
        const listing = await listBoardFolder(board, path, { signal: context.signal });
        return {
          text: describeListing(listing),
          summary: `${board.id}: ${plural(listing.total, 'name')}`,
        };
      },
    }),
    defineTool({
      name: 'device_file_write',
      description:
        'Create or replace a file on a board. Deploys and measurements use the workspace, not what is written here.',
      deferred: true,
      input: fileInput.extend({ content: z.string() }),
      effects: (input, context) => effectsOf('device_write', input, context),
      preview: async ({ content }) => content.replaceAll(/^/gm, '+'),
      async run({ path, device, content }, context) {
        const { board } = await boards.openToChange(device, context);
        return write(board, path, Buffer.from(content), context.signal);
      },
    }),
    defineTool({
      name: 'device_file_edit',
      description:
        'Replace exact text in a file on a board, as edit_file does here. Deploys and measurements use the workspace, not what is changed there.',
      deferred: true,
      input: editInput,
      // Whether an edit fits tells what the file holds, so it is a read as well.
      effects: async (input, context) => [
        ...(await effectsOf('device_read', input, context)),
        ...(await effectsOf('device_write', input, context)),
      ],
      async preview(input, context) {
        return (await planEdit((await boards.open(input.device, context)).board, input, context)).diff;
      },
      async run(input, context) {
        const { board } = await boards.openToChange(input.device, context);
        const { bytes, diff } = await planEdit(board, input, context);
        return { ...(await write(board, input.path, bytes, context.signal)), diff };
      },
    }),
  ];
}
