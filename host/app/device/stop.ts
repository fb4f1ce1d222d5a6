// Stops all that runs on a board. It goes by files and signals and not by gRPC, so it ends a frozen agent too.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import { AGENT_FOLDER, agentFile } from '../../../shared/agent-folder.ts';
import { readBootId } from '../../../shared/boot-id.ts';
import { Exit, MossError } from '../../../shared/error.ts';
import { harmless, plural } from '../../../shared/text.ts';
import { type Device, isSameId, LOCAL } from '../../device/registry/device.ts';
import type { DeviceLink } from '../../device/link/device-link.ts';
import { withLogin } from '../../device/link/open.ts';
import type { LinkOptions } from '../../device/link/link.ts';
import { agentBundle, runLocalAgent } from '../../device/link/local.ts';
import { thisPerson } from '../../device/jobs/person.ts';
import { findDevice } from '../../device/registry/registry.ts';
import { confirmDisturbing } from './disturb.ts';

export interface StopOptions extends LinkOptions {
  /** Stop other people's jobs, and services, without asking. */
  force?: boolean;
}

const headerSchema = z.object({
  id: z.string(),
  label: z.string(),
  startedBy: z.object({ name: z.string(), key: z.string() }).nullish(),
  owner: z.object({ bootId: z.string() }),
});

type Running = Omit<z.infer<typeof headerSchema>, 'owner'>;

/** A job of an earlier boot has no end until an agent has started again. A power cut can leave half a header. */
function runningIn(headers: string[], bootId: string): Running[] {
  return headers.flatMap((text) => {
    try {
      const header = headerSchema.parse(JSON.parse(text));
      return header.owner.bootId === bootId ? [header] : [];
    } catch {
      return [];
    }
  });
}

const recordSchema = z.object({ reservation: z.object({ name: z.string(), key: z.string() }) });

/** The name of somebody else who had the board when its agent last saved that. */
function otherHolderIn(record: string): string | undefined {
  try {
    const { name, key } = recordSchema.parse(JSON.parse(record)).reservation;
    return key === thisPerson().key ? undefined : name;
  } catch {
    return undefined;
  }
}

/** Throws unless all the jobs are this person's, or they confirm. A service always needs confirming. */
export async function confirmStopping(
  id: string,
  jobs: Running[],
  { force, prompt, signal }: StopOptions,
): Promise<void> {
  const { key } = thisPerson();
  const others = jobs.filter(({ startedBy }) => startedBy?.key !== key);
  if (force || others.length === 0) return;
  const lines = others.map((job) => `  ${job.id}  ${job.label || job.startedBy?.name || 'a command'}`);
  const found = `This would stop ${plural(others.length, 'job')} on ${id}, of a service or of someone else:`;
  const text = harmless([found, ...lines].join('\n'));
  if (await prompt?.confirm(`${text}\nGo on?`, signal)) return;
  throw new MossError(Exit.usage, `${prompt ? '' : `${text}\n`}Nothing was stopped.`, {
    next: `See them with moss device jobs ${id}. To stop them all the same, add --force.`,
  });
}

export interface StoppedAll {
  /** The ids of those that were running. */
  jobs: string[];
  /** The shipped services that are running. They do not depend on the agent, and are left alone. */
  services: string[];
}

/** With `endsServices`, the caller is about to end those too, so the user is asked about them as well. */
export async function stopOver(
  link: DeviceLink,
  device: Device,
  options: StopOptions & { endsServices?: boolean },
): Promise<StoppedAll> {
  const DIR = device.agentDir ?? AGENT_FOLDER;
  const report = await link.runStage({ name: 'running', variables: { DIR } });
  const jobs = runningIn(report.all('job'), report.text('boot'));
  const services = report.all('service');
  const ending = options.endsServices ? services.map((id) => ({ id, label: 'a shipped service' })) : [];
  const holder = options.endsServices && otherHolderIn(report.all('reservation').join(''));
  const reasons = holder ? [`${device.id} is reserved by ${holder}, whose check folders would go too.`] : [];
  await confirmDisturbing(reasons, { device: device.id, force: options.force }, options);
  await confirmStopping(device.id, [...jobs, ...ending], options);
  const variables = { DIR, AGENT: agentFile('', agentBundle().hash), BY: JSON.stringify(thisPerson()) };
  await link.runStage({ name: 'stop', variables });
  return { jobs: jobs.map(({ id }) => id), services };
}

const textOf = (path: string): string => (existsSync(path) ? readFileSync(path, 'utf8') : '');

/** What deploy/running.sh and deploy/stop.sh do on a board. */
async function stopLocally(options: StopOptions): Promise<StoppedAll> {
  const folder = join(homedir(), AGENT_FOLDER);
  const root = join(folder, 'jobs');
  const open = (existsSync(root) ? readdirSync(root) : []).filter(
    (id) => !textOf(join(root, id, 'end.json')),
  );
  const headers = open.map((id) => textOf(join(root, id, 'job.json')));
  const jobs = runningIn(headers, readBootId());
  await confirmStopping(LOCAL, jobs, options);
  try {
    for (const { id } of jobs) writeFileSync(join(root, id, 'stop'), JSON.stringify(thisPerson()));
  } catch {
    // If the disk is full, the jobs are still stopped, without a record of who did it.
  }
  if (existsSync(folder)) await runLocalAgent('stop', folder);
  const apps = join(folder, 'apps');
  const services = (existsSync(apps) ? readdirSync(apps) : []).filter((name) =>
    /"state":"(RUNNING|RESTARTING)"/.test(textOf(join(apps, name, 'service/status.json'))),
  );
  return { jobs: jobs.map(({ id }) => id), services };
}

/** Stops every job and every agent of a device. */
export async function stopDevice(id: string, options: StopOptions): Promise<StoppedAll> {
  if (isSameId(id, LOCAL)) return stopLocally(options);
  const device = findDevice(id);
  return withLogin(device.id, options, (link) => stopOver(link, device, options));
}
