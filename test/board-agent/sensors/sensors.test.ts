import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { identify } from '../../../board-agent/identity.ts';
import { openSensors, readGovernor } from '../../../board-agent/sensors/sensors.ts';
import { readTemperatures } from '../../../board-agent/sensors/temperature.ts';
import { BOARD_METRICS } from '../../../shared/parsers/metrics.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';

const model = (name, compatible = '') => ({
  'sys/firmware/devicetree/base/model': `${name}\0`,
  'sys/firmware/devicetree/base/compatible': compatible,
});
const chip = (index, name, ...degrees) => ({
  [`sys/class/hwmon/hwmon${index}/name`]: `${name}\n`,
  ...Object.fromEntries(
    degrees.map((value, at) => [`sys/class/hwmon/hwmon${index}/temp${at + 1}_input`, `${value * 1000}\n`]),
  ),
});
const zone = (index, type, degrees) => ({
  [`sys/class/thermal/thermal_zone${index}/type`]: `${type}\n`,
  [`sys/class/thermal/thermal_zone${index}/temp`]: `${degrees * 1000}\n`,
});
const cooler = (index, type, state) => ({
  [`sys/class/thermal/cooling_device${index}/type`]: `${type}\n`,
  [`sys/class/thermal/cooling_device${index}/cur_state`]: `${state}\n`,
});
const bpu = (index, ratio) => ({ [`sys/devices/system/bpu/bpu${index}/ratio`]: `${ratio}\n` });

const X5 = {
  ...model('D-Robotics RDK X5 V1.0'),
  ...chip(0, 'pvt', 51, 62, 58),
  ...zone(0, 'thermal-ddr', 51),
};

const BOARDS = {
  'rdk-x3': [
    {
      ...model('Hobot X3 PI V2.1'),
      ...chip(0, 'pmic', 99),
      ...chip(1, 'pvt_ts', 61.5),
      ...bpu(0, 80),
      ...bpu(1, 20),
      ...cooler(0, 'thermal-cpufreq-0', 3),
    },
    { temp: 61.5, temp_cpu: 61.5, bpu: 50, throttled: 1 },
  ],
  'rdk-x5': [
    { ...X5, ...bpu(0, 37), ...cooler(0, 'cpufreq-cpu0', 0) },
    { temp: 62, temp_cpu: 58, temp_bpu: 62, temp_ddr: 51, bpu: 37, throttled: 0 },
  ],
  'rdk-s100': [
    {
      ...model('D-Robotics RDK S100 V0P5'),
      ...chip(0, 'pvt_hwmon', 50, 53, 70, 48, 55),
      ...bpu(0, 0),
      ...cooler(0, 'cpufreq-cpu0', 0),
      ...cooler(2, 'emc2305', 5),
    },
    { temp: 70, temp_cpu: 53, temp_bpu: 55, bpu: 0, throttled: 0 },
  ],
  'rdk-s600': [
    { ...model('D-Robotics RDK S600 V0P1'), ...bpu(0, 10), ...bpu(1, 30), ...cooler(0, 'emc2305', 5) },
    { bpu: 20 },
  ],
  jetson: [
    {
      ...model('NVIDIA Jetson Orin Nano Developer Kit'),
      'sys/class/devfreq/17000000.ga10b/device/load': '415\n',
      ...zone(0, 'cpu-thermal', 47),
      ...zone(1, 'gpu-thermal', 49),
      ...zone(2, 'cv0-thermal', -256),
      ...zone(3, 'PMIC-Die', 100),
      ...cooler(0, 'pwm-fan', 2),
      ...cooler(1, 'cpufreq-cpu0', 0),
    },
    { temp: 49, temp_cpu: 47, gpu: 41.5, throttled: 0 },
  ],
  rk3588: [
    {
      ...model('Radxa ROCK 5B', 'radxa,rock-5b\0rockchip,rk3588\0'),
      'sys/kernel/debug/rknpu/load': 'NPU load:  Core0: 41%, Core1:  7%, Core2:  0%,\n',
      'sys/class/devfreq/fdab0000.npu/load': '100@1000000000Hz\n',
      ...zone(0, 'bigcore0-thermal', 44),
    },
    { temp: 44, temp_cpu: 44, npu: 16 },
  ],
  'raspberry-pi': [
    {
      ...model('Raspberry Pi 4 Model B Rev 1.4'),
      'sys/devices/platform/soc/soc:firmware/get_throttled': '50005\n',
      ...zone(0, 'cpu-thermal', 81),
    },
    { temp: 81, temp_cpu: 81, throttled: 1 },
  ],
  linux: [
    {
      ...chip(0, 'nvme', 90),
      ...chip(1, 'coretemp', 40, 45),
      'sys/devices/system/cpu/cpufreq/policy0/scaling_cur_freq': '1200000\n',
      'sys/devices/system/cpu/cpufreq/policy4/scaling_cur_freq': '1800000\n',
      'proc/meminfo': 'MemTotal:  4000 kB\nMemFree:  100 kB\nMemAvailable:  3000 kB\n',
    },
    { temp: 45, temp_cpu: 45, cpu_freq: 1800, mem: 25 },
  ],
};

function readOnce(root) {
  const sensors = openSensors(root);
  const readings = sensors.read();
  sensors.close();
  return readings;
}

describe("a board's sensors", () => {
  for (const [profile, [files, expected]] of Object.entries(BOARDS)) {
    it(`are found by themselves on ${profile}`, () => {
      const root = scratch(files);
      expect(identify({ folder: root, hash: '' }, root).profile).to.equal(profile);
      expect(readOnce(root)).to.deep.equal(expected);
      expect([...BOARD_METRICS.keys()]).to.include.members(Object.keys(expected));
    });
  }

  it('are absent, never 0, where the board has none or their files are empty', () => {
    const root = scratch({ ...model('D-Robotics RDK X5 V1.0'), ...bpu(0, ''), ...cooler(0, 'cpufreq', '') });
    expect(readOnce(root)).to.deep.equal({});
  });

  it("leave out the X5's BPU temperature while it cannot be read, and take it up again", () => {
    const root = scratch(X5);
    const input = join(root, 'sys/class/hwmon/hwmon0/temp2_input');
    rmSync(input);
    mkdirSync(input);
    const sensors = openSensors(root);
    expect(sensors.read()).to.deep.equal({ temp: 58, temp_cpu: 58, temp_ddr: 51 });
    rmSync(input, { recursive: true });
    writeFiles(root, X5);
    expect(sensors.read()).to.include({ temp: 62, temp_bpu: 62 });
    sensors.close();
  });

  it('do not call a Raspberry Pi throttled for what happened earlier', () => {
    const root = scratch(BOARDS['raspberry-pi'][0]);
    writeFiles(root, { 'sys/devices/platform/soc/soc:firmware/get_throttled': '50000\n' });
    expect(readOnce(root).throttled).to.equal(0);
  });

  it('call a Raspberry Pi throttled for a dip between two readings', () => {
    const word = (text) => ({ 'sys/devices/platform/soc/soc:firmware/get_throttled': text });
    const root = scratch({ ...BOARDS['raspberry-pi'][0], ...word('0\n') });
    const sensors = openSensors(root);
    expect(sensors.read().throttled).to.equal(0);
    writeFiles(root, word('50000\n'));
    expect(sensors.read().throttled).to.equal(1);
    sensors.close();
  });

  it('call a Jetson Orin throttled while an over-current count rises', () => {
    const count = (events) => ({ 'sys/class/hwmon/hwmon3/oc3_event_cnt': `${events}\n` });
    const root = scratch({ ...BOARDS.jetson[0], ...chip(3, 'soctherm_oc'), ...count(700) });
    const sensors = openSensors(root);
    const states = [700, 712, 712].map((events) => {
      writeFiles(root, count(events));
      return sensors.read().throttled;
    });
    sensors.close();
    expect(states).to.deep.equal([0, 1, 0]);
  });

  it('pass on an impossible value as it is, for the judge to refuse', () => {
    const npu = (first) => ({
      ...BOARDS.rk3588[0],
      'sys/kernel/debug/rknpu/load': `NPU load:  Core0: ${first}%, Core1:  0%, Core2:  0%,\n`,
    });
    for (const percent of [20000, 150, -30]) expect(readOnce(scratch(npu(percent))).npu).to.equal(percent);
    expect(readOnce(scratch({ ...zone(0, 'cpu', 40), ...zone(1, 'gpu', 900) })).temp).to.equal(900);
  });

  it('give CPU load as a difference, with waiting for the disk as idle', () => {
    const root = scratch({ 'proc/stat': 'cpu  900 0 100 1000 0 0 0 0 0 0\n' });
    const sensors = openSensors(root);
    expect(sensors.read()).to.deep.equal({});
    writeFiles(root, { 'proc/stat': 'cpu  920 0 110 1050 20 0 0 0 20 0\n' });
    expect(sensors.read()).to.deep.equal({ cpu: 30 });
    sensors.close();
  });

  it('name each thermometer, the governor and the board', () => {
    const root = scratch({
      ...X5,
      'sys/devices/system/cpu/cpufreq/policy0/scaling_governor': 'schedutil\n',
      'sys/class/socinfo/soc_uid': '0xabc\n',
      'etc/os-release': 'NAME=Ubuntu\nPRETTY_NAME="Ubuntu 22.04.5 LTS"\n',
      'etc/version': '3.1.0\n',
    });
    expect(readTemperatures(root).map(({ celsius }) => celsius)).to.deep.equal([51, 62, 58]);
    expect(readGovernor(root)).to.equal('schedutil');
    expect(identify({ folder: root, hash: '' }, root)).to.include({
      model: 'D-Robotics RDK X5 V1.0',
      serial: '0xabc',
      os: 'Ubuntu 22.04.5 LTS (image 3.1.0)',
    });
  });
});
