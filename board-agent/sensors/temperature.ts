import { basename, join } from 'node:path';
import { readText } from '../proc.ts';
import { detectProfile, type Part, type Profile } from './profiles.ts';
import { expand, readValue } from './sysfs.ts';

export interface Thermometer {
  name: string;
  part: Part | undefined;
  path: string;
}

/** A PC's CPU shows under hwmon only. Its disks and network cards are left asleep. */
const PC_CHIP = /^(coretemp|k10temp|zenpower)$/;

const PARTS: [Part, RegExp][] = [
  ['bpu', /bpu/i],
  ['ddr', /ddr/i],
  ['cpu', /cpu|(big|little)core|x86_pkg/i],
];

function chipInputs(root: string, { chip }: Profile): Thermometer[] {
  return expand(root, 'sys/class/hwmon/*').flatMap((folder) => {
    const name = readValue(folder, 'name');
    const paths = expand(folder, 'temp*_input');
    const isWanted = chip
      ? (chip.name?.test(name) ?? paths.length === chip.inputs.length)
      : PC_CHIP.test(name);
    return (isWanted ? paths : []).map((path) => {
      const index = Number.parseInt(basename(path).slice('temp'.length));
      const part = chip ? chip.inputs[index - 1] : 'cpu';
      return { name: `${part ?? name} (${name} ${index})`, part, path };
    });
  });
}

function thermalZones(root: string): Thermometer[] {
  return expand(root, 'sys/class/thermal/thermal_zone*')
    .map((folder) => {
      const name = readValue(folder, 'type') || basename(folder);
      return { name, part: PARTS.find(([, matcher]) => matcher.test(name))?.[0], path: join(folder, 'temp') };
    })
    .filter(({ name }) => name !== 'PMIC-Die'); // On Jetson it is no sensor: it always reads 100 or 50 °C.
}

export function findThermometers(root: string, profile: Profile): Thermometer[] {
  const inputs = chipInputs(root, profile);
  const isCovered = ({ part }: Thermometer): boolean => inputs.some((input) => input.part === part);
  return [...inputs, ...thermalZones(root).filter((zone) => !isCovered(zone))];
}

/** From millidegrees. NaN for a failed read, and for a sensor that is powered down, which reads -256 °C or so. */
export function celsiusIn(text: string): number {
  const celsius = Number.parseFloat(text) / 1000;
  return celsius > -100 ? celsius : NaN;
}

export function readTemperatures(root = '/'): { name: string; celsius: number }[] {
  return findThermometers(root, detectProfile(root))
    .map(({ name, path }) => ({ name, celsius: celsiusIn(readText(path)) }))
    .filter(({ celsius }) => !Number.isNaN(celsius));
}
