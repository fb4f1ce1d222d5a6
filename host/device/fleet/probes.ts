// The read-only questions that can be put to a board. Each answer is plain JSON; `null` is "cannot be read".
import { refuse } from '../../../shared/error.ts';
import { Probes } from '../../../shared/probe-wire.ts';
import { didYouMean } from '../../../shared/spelling.ts';
import { Agent } from '../../../shared/wire.ts';
import type { Board, CallOptions } from '../link/board.ts';
import { listBoardFolder, readBoardFile, type BoardFile, type BoardListing } from './files.ts';
import type { CamerasReport__Output } from '../../../shared/generated/moss/board/v1/CamerasReport.ts';
import type { Identity__Output } from '../../../shared/generated/moss/board/v1/Identity.ts';
import type { DiskUsage__Output } from '../../../shared/generated/moss/board/v1/DiskUsage.ts';
import type { ProcessesReport__Output } from '../../../shared/generated/moss/board/v1/ProcessesReport.ts';
import type { RoboticsReport__Output } from '../../../shared/generated/moss/board/v1/RoboticsReport.ts';

export const PROBE_NAMES = [
  'info',
  'resources',
  'temperature',
  'processes',
  'network',
  'cameras',
  'robotics',
  'file_read',
  'file_list',
] as const;

export type ProbeName = (typeof PROBE_NAMES)[number];

/** proto/probes.proto says what the fields mean. */
export interface Reports {
  info: Identity__Output;
  resources: {
    cpuPercent: number | null;
    load: number[];
    memoryBytes: number;
    memoryAvailableBytes: number;
    disks: DiskUsage__Output[];
    accelerators: Record<string, number>;
  };
  temperature: { sensors: { name: string; celsius: number }[]; throttled: boolean | null };
  processes: ProcessesReport__Output;
  network: { interfaces: NetworkInterface[]; gateway: string };
  cameras: CamerasReport__Output;
  robotics: RoboticsReport__Output;
  file_read: BoardFile;
  file_list: BoardListing;
}

export interface NetworkInterface {
  name: string;
  state: string;
  mac: string;
  addresses: string[];
  speedMbps: number | null;
  receivedBytes: number | null;
  sentBytes: number | null;
}

export interface ProbeOptions extends CallOptions {
  /** For `file_read` and `file_list`. Default: the login's home. */
  path?: string;
  /** For `file_read`. */
  maxBytes?: number;
}

const ASK: { [Name in ProbeName]: (board: Board, options: ProbeOptions) => Promise<Reports[Name]> } = {
  info: (board, options) => board.call(Agent.Identify, {}, options),
  async resources(board, options) {
    const report = await board.call(Probes.Resources, {}, options);
    const { cpuPercent = null, load, memoryBytes, memoryAvailableBytes, disks, accelerators } = report;
    return { cpuPercent, load, memoryBytes, memoryAvailableBytes, disks, accelerators };
  },
  async temperature(board, options) {
    const { sensors, throttled = null } = await board.call(Probes.Temperature, {}, options);
    return { sensors, throttled };
  },
  processes: (board, options) => board.call(Probes.Processes, {}, options),
  async network(board, options) {
    const report = await board.call(Probes.Network, {}, options);
    const interfaces = report.interfaces.map((each) => {
      const { name, state, mac, addresses, speedMbps = null, receivedBytes = null, sentBytes = null } = each;
      return { name, state, mac, addresses, speedMbps, receivedBytes, sentBytes };
    });
    return { interfaces, gateway: report.gateway };
  },
  cameras: (board, options) => board.call(Probes.Cameras, {}, options),
  robotics: (board, options) => board.call(Probes.Robotics, {}, options),
  file_read: (board, options) => readBoardFile(board, options.path ?? '', options),
  file_list: (board, options) => listBoardFolder(board, options.path ?? '', options),
};

export function probe<Name extends ProbeName>(
  board: Board,
  name: Name,
  options: ProbeOptions = {},
): Promise<Reports[Name]> {
  return ASK[name](board, options);
}

export function parseProbeName(text: string): ProbeName {
  const typed = text.trim().toLowerCase().replaceAll('-', '_');
  const name = PROBE_NAMES.find((each) => each === typed);
  if (name) return name;
  refuse(
    `There is no probe "${text}".${didYouMean(typed, PROBE_NAMES)}`,
    `Choose from ${PROBE_NAMES.join(', ')}.`,
  );
}
