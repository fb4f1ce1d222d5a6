// What differs from board to board. All paths are relative to the root of the file system.
import { readValue } from './sysfs.ts';

export type Part = 'cpu' | 'bpu' | 'ddr' | 'mcu';

export interface Profile {
  name: string;
  /** Matched against the device tree's `model` and `compatible`. */
  matches: RegExp;
  /** The SoC's hwmon chip, and what its temp1, temp2, … measure. With no name, it is known by their number. */
  chip?: { name?: RegExp; inputs: Part[] };
  /** An accelerator's load, in percent. With several files or cores it is their mean. */
  load?: { metric: string; files: string[]; percents: (text: string) => number[] };
  /** Whether a cooling device slows the board down. A fan does not. */
  throttles?: (type: string, device: string) => boolean;
  /** Throttling is the firmware's doing, and only the firmware can report it. */
  hasVideoCore?: boolean;
}

const isNoFan = (type: string): boolean => !/fan/i.test(type);

const RDK = {
  load: {
    metric: 'bpu',
    files: ['sys/devices/system/bpu/bpu*/ratio'],
    percents: (text: string) => [Number.parseFloat(text)],
  },
  throttles: isNoFan,
};

const LINUX: Profile = { name: 'linux', matches: /^/ };

const PROFILES: Profile[] = [
  {
    ...RDK,
    name: 'rdk-x3',
    matches: /\b(hobot|rdk)[ ,_-]*x3/i,
    chip: { name: /^(pvt_ts|x2_temp)$/, inputs: ['cpu'] },
  },
  {
    ...RDK,
    name: 'rdk-x5',
    matches: /\b(hobot|rdk|d-robotics)[ ,_-]*x5/i,
    chip: { name: /^pvt$/, inputs: ['ddr', 'bpu', 'cpu'] },
  },
  {
    ...RDK,
    name: 'rdk-s100',
    matches: /\b(rdk|d-robotics)[ ,_-]*s100/i,
    chip: { inputs: ['cpu', 'cpu', 'mcu', 'mcu', 'bpu'] },
    throttles: (type, device) => isNoFan(type) && device !== 'cooling_device2',
  },
  { name: 'rdk-s600', matches: /\b(rdk|d-robotics)[ ,_-]*s600/i, load: RDK.load },
  {
    name: 'jetson',
    matches: /jetson|nvidia,tegra/i,
    load: {
      metric: 'gpu',
      files: ['*.gpu', '*.gp10b', '*.gv11b', '*.ga10b', 'gpu*'].map(
        (gpu) => `sys/class/devfreq/${gpu}/device/load`,
      ),
      percents: (text) => [Number.parseFloat(text) / 10],
    },
  },
  {
    name: 'rk3588',
    matches: /rk3588/i,
    // Only root can read this. The NPU's devfreq `load` is open to all, but reads 100 when it is idle.
    load: {
      metric: 'npu',
      files: ['sys/kernel/debug/rknpu/load'],
      percents: (text) => Array.from(text.matchAll(/(-?[\d.]+)%/g), ([, percent]) => Number(percent)),
    },
  },
  { name: 'raspberry-pi', matches: /raspberry ?pi/i, hasVideoCore: true },
];

export function modelOf(root: string): string {
  return (
    readValue(root, 'sys/firmware/devicetree/base/model') || readValue(root, 'sys/class/dmi/id/product_name')
  );
}

export function detectProfile(root: string): Profile {
  const description = `${modelOf(root)} ${readValue(root, 'sys/firmware/devicetree/base/compatible')}`;
  return PROFILES.find(({ matches }) => matches.test(description)) ?? LINUX;
}
