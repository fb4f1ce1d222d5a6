// The board's power, where a monitor chip of the INA family reports it, as on a Jetson.
import { basename, join } from 'node:path';
import { expand, type Gauge, readValue } from './sysfs.ts';

/** The chips sit on an I2C bus, where each read keeps the agent waiting. */
const PERIOD_MS = 500;
/** A rail that feeds all the others. */
const INPUT = /^(?:VDD_IN|POM_5V_IN|VIN)$/;
/** Not connected; or, on an AGX Orin, a part of VIN_SYS_5V0. */
const UNCOUNTED = /^(?:NC|VDDQ_VDD2_1V8AO)$/;

/** The product of the files' numbers, times `scale`, is watts. */
interface Rail {
  label: string;
  files: string[];
  scale: number;
}

function railsOfChip(folder: string): Rail[] {
  const name = readValue(folder, 'name');
  if (!/^ina\d/.test(name)) return [];
  if (name !== 'ina3221') {
    return [{ label: readValue(folder, 'label'), files: [join(folder, 'power1_input')], scale: 1e-6 }];
  }
  // Millivolts and milliamperes. Higher numbers are shunt voltages and sums.
  return [1, 2, 3]
    .filter((channel) => readValue(folder, `in${channel}_enable`) !== '0')
    .map((channel) => ({
      label: readValue(folder, `in${channel}_label`),
      files: [join(folder, `in${channel}_input`), join(folder, `curr${channel}_input`)],
      scale: 1e-6,
    }));
}

/** JetPack 4 has a driver of its own, which gives milliwatts. */
function railsOfOldJetson(root: string): Rail[] {
  return expand(root, 'sys/bus/i2c/drivers/ina3221x/*/iio*/in_power*_input').map((path) => ({
    label: readValue(path, '..', `rail_name_${/\d+/.exec(basename(path))?.[0]}`),
    files: [path],
    scale: 1e-3,
  }));
}

/** The input rail if the board names one, else the sum of its rails. One that cannot be read leaves no figure. */
export function power(
  root: string,
  open: (path: string) => Gauge,
): (() => Record<string, number>) | undefined {
  const all = [...expand(root, 'sys/class/hwmon/*').flatMap(railsOfChip), ...railsOfOldJetson(root)];
  const input = all.find(({ label }) => INPUT.test(label));
  const rails = (input ? [input] : all.filter(({ label }) => !UNCOUNTED.test(label))).map(
    ({ files, scale }) => ({ gauges: files.map(open), scale }),
  );
  if (rails.length === 0) return undefined;
  let last = { atMs: -Infinity, watts: NaN };
  return () => {
    const atMs = performance.now();
    if (atMs - last.atMs >= PERIOD_MS) {
      const each = rails.map(({ gauges, scale }) =>
        gauges.reduce((product, gauge) => product * Number.parseFloat(gauge.read()), scale),
      );
      last = { atMs, watts: each.reduce((sum, watts) => sum + watts) };
    }
    return { board_power: last.watts };
  };
}
