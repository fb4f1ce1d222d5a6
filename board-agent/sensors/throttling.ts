// Whether the board is being slowed down: 1, 0, or NaN where it cannot be told.
import { execFile } from 'node:child_process';
import { basename, join } from 'node:path';
import { findProgram } from '../programs.ts';
import type { Profile } from './profiles.ts';
import { expand, type Gauge, readValue } from './sysfs.ts';

const SLOWING_DEVICE = /cpufreq|devfreq|processor|powerclamp|balanced/i;
/** Bits 0 to 3 of the firmware's word are now, and 16 to 19 since boot. */
const THROTTLED_NOW = 0xf;
const THROTTLED_SINCE_BOOT = 0xf0000;

type Open = (path: string) => Gauge;
type Flag = () => number;

/** Asked once a second and in the background, since each answer costs a process. */
function askFirmware(program: string): () => string {
  let [answer, askedAt] = ['', -Infinity];
  return () => {
    if (performance.now() - askedAt >= 1000) {
      askedAt = performance.now();
      execFile(program, ['get_throttled'], { timeout: 1000, killSignal: 'SIGKILL' }, (_error, stdout) => {
        answer = /^throttled=(\w+)/.exec(stdout)?.[1] ?? '';
      });
    }
    return answer;
  };
}

/** The sysfs file is the second choice: it is deprecated, and its first read logs a kernel backtrace. */
function firmware(root: string, open: Open): Flag {
  const program = findProgram('vcgencmd');
  const [gauge] = expand(root, 'sys/devices/platform/soc*/*firmware/get_throttled').map(open);
  const read = program ? askFirmware(program) : () => gauge?.read() ?? '';
  let seen: number | undefined;
  return () => {
    const word = Number.parseInt(read(), 16);
    if (Number.isNaN(word)) return NaN;
    // A bit that is new since the last answer tells of a dip between the two.
    const fresh = word & ~(seen ?? word) & THROTTLED_SINCE_BOOT;
    seen = word;
    return Math.sign((word & THROTTLED_NOW) | fresh);
  };
}

function coolingDevices(root: string, open: Open, profile: Profile): Flag[] {
  const { throttles = (type: string) => SLOWING_DEVICE.test(type) } = profile;
  return expand(root, 'sys/class/thermal/cooling_device*')
    .filter((folder) => throttles(readValue(folder, 'type'), basename(folder)))
    .map((folder) => open(join(folder, 'cur_state')))
    .map((state) => () => Math.sign(Number.parseInt(state.read())));
}

/** A Jetson Orin that draws too much is slowed by its hardware. No cooling device shows that, but a count rises. */
function overCurrent(root: string, open: Open): Flag[] {
  return expand(root, 'sys/class/hwmon/*')
    .filter((folder) => readValue(folder, 'name') === 'soctherm_oc')
    .flatMap((folder) => expand(folder, 'oc*_event_cnt').map(open))
    .map((counter) => {
      let last: number | undefined;
      return () => {
        const count = Number.parseInt(counter.read());
        if (Number.isNaN(count)) return NaN;
        const hasRisen = count !== (last ?? count);
        last = count;
        return Number(hasRisen);
      };
    });
}

export function throttling(
  root: string,
  open: Open,
  profile: Profile,
): (() => { throttled: number }) | undefined {
  const flags = profile.hasVideoCore
    ? [firmware(root, open)]
    : [...coolingDevices(root, open, profile), ...overCurrent(root, open)];
  if (flags.length === 0) return undefined;
  return () => {
    const states = flags.map((flag) => flag());
    // A negative state is impossible, and is passed on so that the judge does not trust this sensor.
    return { throttled: [1, -1, 0].find((state) => states.includes(state)) ?? NaN };
  };
}
