// A job's profile, from the samplers' folder to the file that a host collects. Its failures are notes, and no more.
import { createHash } from 'node:crypto';
import { closeSync, constants, mkdirSync, mkdtempSync, openSync, readSync } from 'node:fs';
import { realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { hasCode, messageOf } from '../../shared/error.ts';
import type { Profile__Output } from '../../shared/generated/moss/board/v1/Profile.ts';
import { codec } from '../../shared/wire.ts';
import { capturePath } from '../jobs/capture.ts';
import type { Family } from '../jobs/family.ts';
import type { Recorder } from '../jobs/recorder.ts';
import { HAS_PROC } from '../proc.ts';
import { installSamplers, type Samplers } from './install.ts';
import { monotonicMs, Reports } from './reports.ts';
import { nameAddresses } from './symbols.ts';
import { type Frame, Tally } from './tally.ts';
import { Unreached } from './unreached.ts';

const READ_EVERY_MS = 100;
const READS_PER_LOOK = 5;

export interface Profiler {
  /** For each command of the workload. */
  addTo: Samplers['addTo'];
  /** A command has started, at this time of the job's clock. The first one's is the profile's zero. */
  follow(family: Family, startMs: number): void;
  /** Once the commands have ended. It only clears up after a job whose records are lost. */
  finish(isWanted: boolean): Promise<void>;
}

/** The lists in LD_PRELOAD, PYTHONPATH and NODE_OPTIONS have no way to quote a path. */
function makeFolder(jobFolder: string): string {
  if (/[\s:;"\\$]/.test(jobFolder)) return mkdtempSync('/tmp/moss-profile-');
  mkdirSync(join(jobFolder, 'profile'));
  return join(jobFolder, 'profile');
}

function openPipe(path: string): { read(): string; close(): void } {
  const fd = openSync(path, constants.O_RDWR | constants.O_NONBLOCK);
  const [buffer, decoder] = [Buffer.allocUnsafe(2 ** 20), new StringDecoder()];
  return {
    read() {
      try {
        return decoder.write(buffer.subarray(0, readSync(fd, buffer)));
      } catch (error) {
        if (hasCode(error, 'EAGAIN')) return '';
        throw error;
      }
    },
    close: () => closeSync(fd),
  };
}

function relativeTo(cwd: string): (frame: Frame) => Frame {
  const roots = [cwd, realpathSync(cwd)].map((root) => `${root}/`);
  return (frame) => {
    const root = roots.find((folder) => frame.file.startsWith(folder)) ?? '';
    return { ...frame, file: frame.file.slice(root.length) };
  };
}

async function open(jobFolder: string, cwd: string, recorder: Recorder): Promise<Profiler> {
  if (!HAS_PROC) throw new Error('that takes Linux');
  const folder = makeFolder(jobFolder);
  const samplers = await installSamplers(folder);
  const pipe = openPipe(samplers.pipe);
  const tally = new Tally();
  const families: Family[] = [];
  let finishReading = async (): Promise<string[]> => [];

  function beginReading(zeroMs: number): void {
    const reports = new Reports(tally, zeroMs);
    const unreached = new Unreached(reports, folder, samplers.nativeGap);
    const failures: string[] = [];
    let count = 0;
    const timer = setInterval(() => {
      try {
        reports.push(pipe.read());
        // Most workloads start their processes at once.
        if (++count < READS_PER_LOOK || count % READS_PER_LOOK === 0)
          unreached.look(families.flatMap((family) => family.members('quick')));
      } catch (error) {
        failures[0] = `Part of the profile may be missing: ${messageOf(error)}.`;
      }
    }, READ_EVERY_MS);
    finishReading = async () => {
      clearInterval(timer);
      reports.push(pipe.read());
      return [...(await unreached.finish(tally, zeroMs)), ...failures];
    };
  }

  async function store(isWanted: boolean): Promise<void> {
    const gaps = await finishReading();
    if (!isWanted) return;
    const [framesOf, shorten] = [await nameAddresses(tally.places, cwd), relativeTo(cwd)];
    const profile = tally.profile((place) => framesOf(place).map(shorten), gaps);
    const bytes = codec<Profile__Output, never>('Profile').encode(profile);
    const sha256 = createHash('sha256').update(bytes).digest('hex');
    const path = capturePath(jobFolder, sha256);
    try {
      writeFileSync(path, bytes);
    } catch (error) {
      // On a full disk, the job's own records need the room.
      rmSync(path, { force: true });
      throw error;
    }
    recorder.event({ profiled: { name: 'The profile', size: bytes.length, sha256 } });
  }

  return {
    addTo: samplers.addTo,
    follow(family, startMs) {
      if (families.push(family) === 1) beginReading(monotonicMs() - recorder.now() + startMs);
    },
    async finish(isWanted) {
      try {
        await store(isWanted).finally(() => {
          pipe.close();
          rmSync(folder, { recursive: true, force: true });
        });
      } catch (error) {
        recorder.event({ note: `The profile could not be kept: ${messageOf(error)}.` });
      }
    },
  };
}

/** Nothing if the samplers cannot be set up. The workload then runs as it would without them. */
export function startProfiler(
  jobFolder: string,
  cwd: string,
  recorder: Recorder,
): Promise<Profiler | undefined> {
  return open(jobFolder, cwd, recorder).catch((error: unknown) => {
    recorder.event({ note: `The workload could not be profiled: ${messageOf(error)}.` });
    return undefined;
  });
}
