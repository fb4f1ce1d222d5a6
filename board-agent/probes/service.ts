import { homedir } from 'node:os';
import { getSystemErrorMap } from 'node:util';
import { untilAborted } from '../../shared/abort.ts';
import { Exit, MossError } from '../../shared/error.ts';
import { Disk, Probes } from '../../shared/probe-wire.ts';
import { unary, type Context, type Route } from '../routes.ts';
import { cameras } from './cameras.ts';
import { listFolder, readFile, resolvePath } from './disk.ts';
import { network } from './network.ts';
import { processes } from './processes.ts';
import { writeKeepingCopy } from './replaced.ts';
import { resources, temperature } from './resources.ts';
import { robotics } from './robotics.ts';

const LIMIT_MS = 30_000;

/** A network mount whose server is gone never answers, while the agent does, so the host would wait for ever. */
async function inTime<Reply>(what: string, work: () => Promise<Reply>): Promise<Reply> {
  const signal = AbortSignal.timeout(LIMIT_MS);
  return untilAborted(work, signal).catch((error: unknown) => {
    throw signal.aborted
      ? new MossError(Exit.failed, `Cannot ${what}: its disk gave no answer in 30 s.`)
      : error;
  });
}

/** A file that is missing or forbidden is no fault of the device. */
async function atPath<Reply>(
  verb: string,
  path: string,
  use: (real: string) => Promise<Reply>,
): Promise<Reply> {
  try {
    return await inTime(`${verb} ${path}`, async () => use(await resolvePath(path)));
  } catch (error) {
    if (!(error instanceof Error && 'errno' in error)) throw error;
    const [, why = error.message] = getSystemErrorMap().get(Number(error.errno)) ?? [];
    throw new MossError(Exit.failed, `Cannot ${verb} ${path}: ${why}.`);
  }
}

export function probeRoutes({ folder }: Context): Route[] {
  return [
    unary(Probes.Resources, () => resources('/')),
    unary(Probes.Temperature, () => temperature('/')),
    unary(Probes.Processes, () => processes()),
    unary(Probes.Network, () => network('/')),
    unary(Probes.Cameras, () => cameras('/')),
    unary(Probes.Robotics, () => robotics('/', homedir(), process.env.PATH ?? '')),
    unary(Disk.Resolve, ({ path }) => atPath('follow', path, async (real) => ({ path: real }))),
    unary(Disk.Read, ({ path, offset, maxBytes }) =>
      atPath('read', path, (real) => readFile(real, offset, maxBytes)),
    ),
    unary(Disk.List, ({ path }) => atPath('list', path, listFolder)),
    unary(Disk.Write, ({ path, data }) =>
      atPath('write', path, async (real) => ({
        path: real,
        kept: await writeKeepingCopy(folder, real, data),
      })),
    ),
  ];
}
