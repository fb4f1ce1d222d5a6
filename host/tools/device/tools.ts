import type { Check } from '../../../shared/check/check.ts';
import type { Tool } from '../../conversation/tool.ts';
import { listDevices } from '../../device/registry/registry.ts';
import { Boards } from './boards.ts';
import { deviceCaptureTool } from './capture.ts';
import { deviceDeployTool } from './deploy.ts';
import { deviceFileTools } from './files.ts';
import { deviceExecTool, deviceJobTools } from './jobs.ts';
import { deviceMeasureTool, type GoalCheck } from './measure.ts';

export interface DeviceToolOptions extends Omit<GoalCheck, 'check'> {
  /** What a call means when it names no device. Default: the first of `devices`, or the only one registered. */
  device?: string | undefined;
  /** In a goal: what `device_measure` runs when it is given nothing. */
  check?: Check | undefined;
}

const MOST_NAMED = 12;

function describeChoice(preferred: string | undefined): string {
  const ids = listDevices().map(({ id }) => id);
  const fallback = preferred ?? (ids.length === 1 ? ids[0] : undefined);
  const others = ids.filter((id) => id !== fallback);
  const named = others.slice(0, MOST_NAMED).join(', ') + (others.length > MOST_NAMED ? ', and more' : '');
  if (fallback === undefined) return `Devices: ${named || 'local'}.`;
  return `device defaults to ${fallback}${named && `; others: ${named}`}.`;
}

/** Boards open at their first use and stay open. Closing the tools stops their jobs, and closes the links. */
export function deviceTools(options: DeviceToolOptions = {}): Tool[] {
  const { check, devices, scripts, baseline } = options;
  const preferred = options.device ?? devices?.[0] ?? check?.device;
  const boards = new Boards(preferred);
  return [
    deviceExecTool(boards, describeChoice(preferred)),
    deviceDeployTool(boards),
    deviceMeasureTool(boards, check && { check, devices, scripts, baseline }),
    ...deviceFileTools(boards),
    ...deviceJobTools(boards),
    deviceCaptureTool(boards),
  ];
}
