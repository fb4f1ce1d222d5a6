// Puts a Node and the agent on a board. Every step can be repeated, raced and interrupted.
import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { posix } from 'node:path';
import { Readable } from 'node:stream';
import { AGENT_FOLDER, agentFile } from '../../../shared/agent-folder.ts';
import { Exit, MossError } from '../../../shared/error.ts';
import type { Device } from '../registry/device.ts';
import type { LinkOptions } from './link.ts';
import type { AgentBundle } from './local.ts';
import type { Binary } from '../runtime/binary.ts';
import { offersFor } from '../runtime/supply.ts';
import { compareVersions, describeUserland, userlandOf } from '../runtime/userland.ts';
import type { Report } from '../ssh/report.ts';
import type { Session } from '../ssh/session.ts';
import { runStage, StageError } from '../ssh/stage.ts';

const OLDEST_NODE = 'v20.19';
/** Room for the agent's log and its first job. */
const SPARE_BYTES = 8_000_000;

interface Site extends LinkOptions {
  session: Session;
  device: Device;
  survey: Report;
}

interface Upload {
  what: string;
  target: string;
  sizeBytes: number;
  sha256: string;
  input: () => Readable;
  /** The path of the board's Node. Absent when the file being uploaded is Node itself. */
  node?: string;
}

function elsewhere({ id }: Device): string {
  return `moss device add ${id} USER@HOST --agent-dir DIR --replace`;
}

function megabytes(bytes: number): string {
  return `${Math.ceil(bytes / 1e6)} MB`;
}

function isNewEnough(version: string): boolean {
  return /^v\d+\.\d+/.test(version) && compareVersions(version, OLDEST_NODE) >= 0;
}

function requireSpace({ device, survey }: Site, sizeBytes: number): void {
  const freeKib = /\s(\d+)\s+\d+%/.exec(survey.text('space'))?.[1];
  const [freeBytes, neededBytes] = [Number(freeKib) * 1024, sizeBytes + SPARE_BYTES];
  if (freeKib === undefined || freeBytes >= neededBytes) return;
  throw new MossError(
    Exit.device,
    `${survey.text('folder')} on ${device.id} has ${megabytes(freeBytes)} free, and moss needs ${megabytes(neededBytes)}.`,
    { next: `Free some space, or choose another disk: ${elsewhere(device)}` },
  );
}

function upload(site: Site, { what, target, sizeBytes, sha256, input, node = '' }: Upload): Promise<Report> {
  requireSpace(site, sizeBytes);
  return runStage(site.session, {
    name: 'upload',
    variables: {
      DIR: site.survey.text('folder'),
      TARGET: target,
      SHA256: sha256,
      NODE: node,
      OLDEST: OLDEST_NODE,
    },
    input,
    onSent: (doneBytes) => site.onProgress?.({ kind: 'transfer', what, doneBytes, totalBytes: sizeBytes }),
    next: `Check the board's disk and try again, or choose another: ${elsewhere(site.device)}`,
  });
}

/** Returns its path on the board, or the reason why it cannot run there. */
async function tryBinary(site: Site, binary: Binary): Promise<{ path: string; version: string } | string> {
  const path = posix.join(site.survey.text('folder'), 'runtimes', `node-${binary.sha256.slice(0, 16)}`);
  const what = `Sending Node to ${site.device.id}`;
  try {
    const report = await upload(site, {
      ...binary,
      what,
      target: path,
      input: () => createReadStream(binary.path),
    });
    return { path, version: report.text('version') };
  } catch (error) {
    if (!(error instanceof StageError && error.report.has('unfit'))) throw error;
    return `failed its trial there: ${error.stderr.replaceAll('\n', ' ')}`;
  }
}

async function supplyNode(site: Site, reasons: string[]): Promise<string> {
  const { device, survey, onProgress } = site;
  const userland = userlandOf(survey.bytes('header'), survey.text('libc'));
  for await (const offer of offersFor(userland, device.runtime, site)) {
    const outcome = 'binary' in offer ? await tryBinary(site, offer.binary) : offer.misfit;
    if (typeof outcome !== 'string') {
      onProgress?.({
        kind: 'stage',
        stage: 'runtime',
        detail: `Node ${outcome.version}, sent from ${offer.origin}`,
      });
      return outcome.path;
    }
    reasons.push(`${offer.origin} ${outcome}`);
  }
  const summary = `${device.id} needs Node ${OLDEST_NODE} or later, and moss has none for its userland, ${describeUserland(userland)}:`;
  throw new MossError(Exit.device, [summary, ...reasons].join('\n  '), {
    next: `Install Node on the board, or name a build that runs there: moss device add ${device.id} USER@HOST --runtime FILE --replace`,
  });
}

async function ensureNode(site: Site): Promise<string> {
  const found = site.survey.all('node').map((line) => {
    const [version = '', ...path] = line.split(' ');
    return { version, path: path.join(' ') };
  });
  const usable = found.find(({ version }) => isNewEnough(version));
  if (!usable)
    return supplyNode(
      site,
      found.map(({ version, path }) => `the board's ${path} is ${version}`),
    );
  site.onProgress?.({ kind: 'stage', stage: 'runtime', detail: `Node ${usable.version} at ${usable.path}` });
  return usable.path;
}

/** Returns the path of the Node that is to run the agent. */
export async function bootstrap(
  session: Session,
  device: Device,
  agent: AgentBundle,
  options: LinkOptions,
): Promise<string> {
  const survey = await runStage(session, {
    name: 'survey',
    variables: { DIR: device.agentDir ?? AGENT_FOLDER, AGENT: agentFile('', agent.hash) },
    next: `The user needs a shell and a folder to write in. To name another folder: ${elsewhere(device)}`,
  });
  const site = { ...options, session, device, survey };
  const folder = survey.text('folder');
  if (survey.has('noexec')) {
    throw new MossError(
      Exit.device,
      `${folder} on ${device.id} is on a file system that runs no programs (noexec).`,
      {
        next: `Choose another folder: ${elsewhere(device)}`,
      },
    );
  }
  const node = await ensureNode(site);
  const sha256 = createHash('sha256').update(agent.content).digest('hex');
  if (survey.text('agent').startsWith(sha256)) return node;
  await upload(site, {
    what: `Sending the agent to ${device.id}`,
    target: agentFile(folder, agent.hash),
    sizeBytes: agent.content.length,
    sha256,
    input: () => Readable.from([agent.content]),
    node,
  });
  return node;
}
