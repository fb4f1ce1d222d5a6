import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { expect } from 'chai';
import { cameras } from '../../board-agent/probes/cameras.ts';
import { network } from '../../board-agent/probes/network.ts';
import { processes } from '../../board-agent/probes/processes.ts';
import { mountsIn, resources, temperature } from '../../board-agent/probes/resources.ts';
import { robotics } from '../../board-agent/probes/robotics.ts';
import { skipBecause } from '../support/programs.ts';
import { scratch } from '../support/scratch.ts';
import { waitFor } from '../support/wait.ts';

describe('probes', () => {
  const x5 = scratch({
    'sys/firmware/devicetree/base/model': 'D-Robotics RDK X5 V1.0\0',
    'sys/devices/system/bpu/bpu0/ratio': '41\n',
    'sys/class/hwmon/hwmon1/name': 'pvt\n',
    'sys/class/hwmon/hwmon1/temp3_input': '61500\n',
    'sys/class/video4linux/video10/name': 'second\n',
    'sys/class/video4linux/video2/name': 'USB Camera\n',
    'sys/class/video4linux/video2/device/uevent': 'DEVTYPE=usb_interface\nDRIVER=uvcvideo\n',
    'sys/class/video4linux/v4l-subdev0/name': 'sensor\n',
    'sys/class/vps/mipi_host0/status': '',
    'sys/class/net/can0/operstate': 'down\n',
    'sys/class/net/can0/speed': '-1\n',
    'sys/class/net/can0/statistics/rx_bytes': '0\n',
    'proc/net/route':
      'Iface\tDestination\tGateway\tFlags\tRefCnt\tUse\tMetric\tMask\n' +
      'wlan0\t00000000\t010200C0\t0003\t0\t0\t600\t00000000\n' +
      'eth0\t00000000\t016433C6\t0003\t0\t0\t100\t00000000\n',
    'opt/tros/humble/setup.bash': '',
    'opt/tros/lib/x.so': '',
    'opt/ros/humble/setup.bash': '',
    'usr/local/lib/python3.10/dist-packages/hobot_dnn/__init__.py': '',
    'home/.bashrc': 'export ROS_DOMAIN_ID=1\n# export ROS_DOMAIN_ID=2\nexport ROS_DOMAIN_ID="42"\n',
    'bin/colcon': '',
  });
  const bare = scratch();

  it('read the accelerator and the temperature, and leave out what has no sensor', async () => {
    const reports = await Promise.all([resources(x5), temperature(x5), resources(bare), temperature(bare)]);
    expect(reports[0].accelerators).to.eql({ bpu: 41 });
    expect(reports[1].sensors.map(({ celsius }) => celsius)).to.eql([61.5]);
    expect(reports[2]).to.deep.include({ accelerators: {}, cpuPercent: undefined });
    expect(reports[3]).to.eql({ sensors: [], throttled: undefined });
  });

  it('ask each local disk once, and no network mount', () => {
    const table = [
      '/dev/root / ext4 rw 0 0',
      String.raw`/dev/sda1 /media/my\040disk vfat rw 0 0`,
      '/dev/sda1 /bound vfat rw 0 0',
      '/dev/loop0 /snap/core squashfs ro 0 0',
      'nas:/data /data nfs rw 0 0',
    ];
    expect(mountsIn(table.join('\n'))).to.eql(['/', '/media/my disk']);
  });

  it('list video devices and MIPI receivers', () => {
    const found = cameras(x5).cameras;
    expect(found.map(({ path }) => path)).to.eql([
      '/dev/video2',
      '/dev/video10',
      '/sys/class/vps/mipi_host0',
    ]);
    expect(found[0]).to.include({ name: 'USB Camera', driver: 'uvcvideo' });
    expect(cameras(bare).cameras).to.eql([]);
  });

  it('list an interface that is down, and the preferred gateway', () => {
    const { interfaces, gateway } = network(x5);
    expect(interfaces[0]).to.include({ name: 'can0', state: 'down', speedMbps: undefined, receivedBytes: 0 });
    expect(gateway).to.equal('198.51.100.1');
  });

  it('find TROS, ROS, hobot_dnn and tools', () => {
    expect(robotics(x5, join(x5, 'home'), join(x5, 'bin'))).to.eql({
      distributions: [
        { kind: 'tros', name: 'humble', setup: '/opt/tros/humble/setup.bash' },
        { kind: 'ros', name: 'humble', setup: '/opt/ros/humble/setup.bash' },
      ],
      hobotDnn: '/usr/local/lib/python3.10/dist-packages/hobot_dnn',
      tools: ['colcon'],
      bashrcDomainId: '42',
    });
    expect(robotics(bare, bare, bare)).to.deep.include({ distributions: [], hobotDnn: '', tools: [] });
  });

  it('show a busy process by its name, without its arguments', async function () {
    if (process.platform !== 'linux') skipBecause(this, 'there is no /proc');
    const child = spawn('sh', ['-c', 'while :; do :; done', 'a-password']);
    try {
      const found = await waitFor('the busy process', async () =>
        (await processes()).processes.find(({ pid, cpuPercent }) => pid === child.pid && cpuPercent > 0),
      );
      expect(found).to.include({ name: 'sh', state: 'R' });
      expect(JSON.stringify(found)).not.to.include('a-password');
    } finally {
      child.kill('SIGKILL');
    }
  });
});
