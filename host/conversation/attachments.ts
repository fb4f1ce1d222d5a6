// Gives the model what the user named: files, folders and images, and leave to read a path outside the workspace.
import { realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { plural } from '../../shared/text.ts';
import type { Image } from '../../shared/message.ts';
import type { Attachment } from '../ledger/events/conversation.ts';
import type { Model } from '../model/model.ts';
import { decide } from '../policy/decide.ts';
import { isWithin } from '../policy/paths.ts';
import { withNamed, type Policy } from '../policy/policy.ts';
import { readForUser, type Batch } from './calls.ts';
import { mentionsIn, type Mention } from './mentions.ts';
import { chosenPaths } from './pasted.ts';
import type { ToolResult } from './tool.ts';

const MOST_ATTACHED = 20;
const MOST_CHARACTERS = 100_000;
/** As base64. Providers refuse a request of some 20 MB. */
const MOST_IMAGE_CHARACTERS = 10_000_000;

const absolute = ({ workspace, home }: Policy, path: string): string =>
  /^~[/\\]/.test(path) ? join(home, path.slice(2)) : resolve(workspace, path);

/** Undefined for a name that the system refuses too. */
function realPath(path: string): string | undefined {
  try {
    // Looking at a network share on Windows would log in to it.
    return /^[/\\]{2}/.test(path) ? undefined : realpathSync.native(path);
  } catch {
    return undefined;
  }
}

/** A link that came with a checkout may point anywhere, and the user did not type where. */
function passesWorkspace(path: string, workspace: string): boolean {
  if (isWithin(realPath(path) ?? path, workspace)) return true;
  return dirname(path) !== path && passesWorkspace(dirname(path), workspace);
}

const isRefused = (policy: Policy, path: string): boolean =>
  decide(policy, 'read_file', [{ kind: 'read', path }]).action === 'deny';

/** Whether the path is outside the workspace, and naming it would be leave enough to read it. */
function canOpen(policy: Policy, path: string, real: string): boolean {
  const stats = statSync(real, { throwIfNoEntry: false });
  if (passesWorkspace(path, policy.workspace) || !(stats?.isFile() || stats?.isDirectory())) return false;
  return !isRefused(withNamed(policy, [real]), real);
}

/** One line for all of them: a compiler's log names dozens of headers. */
function keptShut([first = '', ...others]: string[]): Attachment {
  return {
    name: others.length === 0 ? first : `${first} and ${plural(others.length, 'more path')}`,
    summary: 'outside the workspace and maybe pasted, so not opened. Type @ and a path to give it',
    text: '',
    isError: true,
  };
}

function read(batch: Batch, path: string, lines: Mention['lines']): Promise<ToolResult> {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory())
    return readForUser(batch, 'list_dir', { path });
  const limit = lines?.last === undefined ? undefined : Math.abs(lines.last - lines.first) + 1;
  return readForUser(batch, 'read_file', {
    path,
    offset: lines && Math.min(lines.first, lines.last ?? Infinity),
    limit,
  });
}

function leftOut(name: string, why: string): Attachment {
  return { name, summary: `not attached: ${why}`, text: `[${name} is not attached: ${why}]`, isError: true };
}

function attachmentOf(name: string, result: ToolResult, model: Model): Attachment {
  const { text, summary = 'attached', images, isError } = result;
  if (isError) return leftOut(name, text);
  const quoted = `<attached path=${JSON.stringify(name)}>\n${text}\n</attached>`;
  if (images && !model.takesImages)
    return {
      name,
      summary: `${model.id} takes no images. /model or --model chooses another`,
      text: quoted,
      isError: true,
    };
  const [, all] = /^\[(\d+) lines in all\. /m.exec(text) ?? [];
  return {
    name,
    summary: all === undefined ? summary : `${summary} of ${all}`,
    text: quoted,
    isError: false,
  };
}

/** The fields that a message gains. Widens the policy by the outside paths that the user chose, for reading alone. */
export async function attach(
  typed: string,
  pastes: readonly string[],
  batch: Batch,
  model: Model,
): Promise<{ attachments?: Attachment[]; images?: Image[] }> {
  const { policy } = batch.permissions;
  const attachments: Attachment[] = [];
  const images: Image[] = [];
  const done = new Set<string>();
  let count = 0;
  const hasRoom = (): boolean =>
    count++ < MOST_ATTACHED &&
    // One character for each token of the window fills under a third of it.
    attachments.reduce((sum, { text }) => sum + text.length, 0) <
      Math.min(MOST_CHARACTERS, model.contextWindow) &&
    images.reduce((sum, { base64 }) => sum + base64.length, 0) < MOST_IMAGE_CHARACTERS;
  const exists = (one: string): boolean => realPath(absolute(policy, one)) !== undefined;
  const chosen = chosenPaths(typed, pastes, exists);
  const shut = new Set<string>();
  for (const { path: name, kind, lines } of mentionsIn(typed, exists)) {
    const path = absolute(policy, name);
    const real = realPath(path) ?? path;
    const isOpened = kind !== 'missing' && canOpen(policy, path, real);
    if (isOpened && !chosen.has(name)) {
      if (isRefused(policy, real)) shut.add(name);
      continue;
    }
    const key = JSON.stringify([real, kind, lines]);
    if (done.has(key)) continue;
    done.add(key);
    if (isOpened) batch.permissions.policy = withNamed(batch.permissions.policy, [real]);
    if (kind === 'missing') attachments.push({ ...leftOut(name, 'there is no such file.'), text: '' });
    else if (kind === 'named') {
      if (isOpened) attachments.push({ name, summary: 'the model may read it', text: '', isError: false });
    } else if (hasRoom()) {
      const result = await read(batch, path, lines);
      attachments.push(attachmentOf(name, result, model));
      images.push(...((!result.isError && result.images) || []));
    } else attachments.push(leftOut(name, 'the message is full. The model can read it.'));
  }
  if (shut.size > 0) attachments.push(keptShut([...shut]));
  return { ...(attachments.length > 0 && { attachments }), ...(images.length > 0 && { images }) };
}
