import { expect } from 'chai';
import { ThreadWatch } from '../../../board-agent/jobs/threads.ts';
import { openSensors } from '../../../board-agent/sensors/sensors.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';

function thread(id, name, { state = 'S', cpuMs = 0, waitMs = 0, mb = 0, hasSchedstat = true, rssPages = 1 }) {
  const fields = Array.from({ length: 40 }, (_, index) => ({ 10: cpuMs / 10, 20: rssPages })[index] ?? 1);
  return {
    [`7/task/${id}/stat`]: `${id} (${name}) ${state} ${fields.join(' ')}\n`,
    [`7/task/${id}/io`]: `rchar: 9\nread_bytes: 0\nwrite_bytes: ${mb * 2 ** 20}\ncancelled_write_bytes: 0\n`,
    ...(hasSchedstat && { [`7/task/${id}/schedstat`]: `${(cpuMs + 1) * 1e6} ${waitMs * 1e6} 3\n` }),
  };
}

/** The readings of two seconds, in which each thread went from nothing to its totals. */
function watched(threads: [number, string, any][], part = '') {
  const files = (pick) =>
    Object.assign({}, ...threads.map(([id, name, used]) => thread(id, name, pick(used))));
  const root = scratch({
    '7/cmdline': 'python3\0-u\0/app/检测.py\0',
    ...files(({ hasSchedstat }) => ({ hasSchedstat })),
  });
  const members = new Map([[7, part]]);
  const watch = new ThreadWatch(root);
  expect(watch.read(members, 0)).to.eql([]);
  writeFiles(
    root,
    files((used) => used),
  );
  const readings = watch.read(members, 2000);
  watch.close();
  return Object.fromEntries(readings.map(({ metric, series, value }) => [`${metric}[${series}]`, value]));
}

describe("a job's processes and threads", () => {
  it('are read one by one, and only the busy threads get series', () => {
    const readings = watched([
      [7, 'python3', { cpuMs: 1000, waitMs: 500 }],
      [8, '写入 (a)', { state: 'D', cpuMs: 20, mb: 8 }],
      [9, 'idle', { cpuMs: 20 }],
      [10, 'moss-sampler', { cpuMs: 400 }],
    ]);
    expect(readings).to.include({
      'process_cpu[检测.py]': 52,
      'process_wait[检测.py]': 25,
      'process_write[检测.py]': 4,
      'thread_cpu[检测.py/main]': 50,
      'thread_blocked[检测.py/写入 (a)]': 100,
      'thread_io[检测.py/写入 (a)]': 4,
    });
    expect(Object.keys(readings).join()).to.not.match(/idle|sampler/);
  });

  it("are seen again once they wake, and those that sleep do not hold their process's memory up", () => {
    const main = (cpuMs: number, rssPages: number) => thread(7, 'app', { cpuMs, rssPages });
    const root = scratch({ ...main(0, 9000), ...thread(8, 'worker', { rssPages: 9000 }) });
    const watch = new ThreadWatch(root);
    const readAt = (timeMs: number, files: Record<string, string>) => {
      writeFiles(root, files);
      const readings = watch.read(new Map([[7, '']]), timeMs);
      return Object.fromEntries(readings.map(({ metric, value }) => [metric, value]));
    };
    readAt(0, {});
    const asleep = readAt(1000, main(10, 1));
    expect(asleep).to.include({ process_cpu: 1, process_write: 0 });
    expect(asleep.process_rss).to.be.below(1);
    const woken = readAt(2000, thread(8, 'worker', { cpuMs: 500, state: 'D' }));
    expect(woken).to.include({ process_cpu: 50, thread_blocked: 100 });
    watch.close();
  });

  it('have no wait, rather than a wait of 0, on a kernel that does not count it', () => {
    const readings = watched([[7, 'python3', { cpuMs: 1500, hasSchedstat: false }]], 'det');
    expect(readings['thread_cpu[检测.py@det/main]']).to.equal(75);
    expect(Object.keys(readings).join()).to.not.contain('wait');
  });
});

describe("a board's power", () => {
  const chip = (index, name, files) =>
    Object.fromEntries(
      Object.entries({ name, ...files }).map(([file, text]) => [
        `sys/class/hwmon/hwmon${index}/${file}`,
        `${String(text)}\n`,
      ]),
    );
  const rail = (n, label, mV, mA) => ({
    [`in${n}_label`]: label,
    [`in${n}_input`]: mV,
    [`curr${n}_input`]: mA,
  });
  const old = 'sys/bus/i2c/drivers/ina3221x/6-0040/iio:device0';

  for (const [title, files, watts] of [
    [
      'the input rail alone',
      chip(1, 'ina3221', { ...rail(1, 'VDD_IN', 5000, 1500), ...rail(2, 'VDD_SOC', 5000, 300) }),
      7.5,
    ],
    [
      'the sum of the rails, each counted once',
      {
        ...chip(1, 'ina3221', {
          ...rail(1, 'VDD_GPU_SOC', 20_000, 200),
          ...rail(2, 'VDD_CPU_CV', 20_000, 50),
          ...rail(3, 'VIN_SYS_5V0', 5000, 800),
        }),
        ...chip(2, 'ina3221', {
          ...rail(1, 'NC', 0, 0),
          ...rail(2, 'VDDQ_VDD2_1V8AO', 5000, 100),
          in3_enable: 0,
        }),
      },
      9,
    ],
    ['that of a chip with one rail', chip(0, 'ina219', { power1_input: 3_250_000 }), 3.25],
    [
      "that of JetPack 4's driver",
      {
        [`${old}/rail_name_0`]: 'POM_5V_IN\n',
        [`${old}/in_power0_input`]: '2100\n',
        [`${old}/in_power1_input`]: '400\n',
      },
      2.1,
    ],
    [
      'absent where a rail cannot be read',
      chip(1, 'ina3221', { ...rail(1, 'A', 5000, 100), ...rail(2, 'B', 5000, ''), ...rail(3, 'C', 1, 1) }),
      undefined,
    ],
  ] as const) {
    it(`is ${title}`, () => {
      const sensors = openSensors(scratch(files));
      expect(sensors.read().board_power).to.equal(watts);
      sensors.close();
    });
  }
});
