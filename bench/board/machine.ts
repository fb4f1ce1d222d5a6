// An arm64 board under qemu: a real kernel, systemd and sshd, several times slower than its host, with a wrong date.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { newUser, ROOT } from '../../test/support/moss.ts';
import { waitFor } from '../../test/support/wait.ts';

const BOOT_MS = 300_000;
export const DEVICE = 'slow';

/** It has no way out but the forwarded port, and what it writes to its disk is dropped when qemu ends. */
const qemuArguments = (port: number): string[] => [
  ...'-M virt -accel tcg,thread=multi -cpu cortex-a53 -smp 2 -m 2048 -rtc base=2000-01-01'.split(' '),
  ...'-display none -serial null -monitor stdio -device virtio-rng-pci'.split(' '),
  ...'-drive file=disk.img,format=raw,if=virtio,snapshot=on -device virtio-net-pci,netdev=n,romfile='.split(
    ' ',
  ),
  ...`-netdev user,id=n,restrict=on,hostfwd=tcp:127.0.0.1:${port}-:22`.split(' '),
  ...'-kernel vmlinuz -initrd initrd -append'.split(' '),
  'root=/dev/vda rw console=ttyAMA0 quiet',
];

export interface Machine {
  /** Has the board as a device. */
  user: ReturnType<typeof newUser>;
  /** A command over plain ssh, which moss has no part in. */
  ssh(command: string, account?: string): Promise<string>;
  /** Registers it once more, under another login. */
  addDevice(id: string, account: string): Promise<void>;
  cutPower(): void;
  /** Waits until a login works and the boot's own work is over. */
  awaitBoot(): Promise<void>;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const address = server.address();
  await once(server.close(), 'close');
  return typeof address === 'object' && address ? address.port : NaN;
}

/** Builds the image unless the folder holds one. The board ends with this process. */
export async function bootMachine(folder: string): Promise<Machine> {
  if (!existsSync(join(folder, 'disk.img'))) {
    console.error(`Building the board in ${folder}, which takes about a quarter of an hour.`);
    execFileSync('bash', [join(ROOT, 'bench/board/build-image.sh'), folder], { stdio: 'inherit' });
  }
  const [port, key] = [await freePort(), join(folder, 'id')];
  const qemu = spawn('qemu-system-aarch64', qemuArguments(port), {
    cwd: folder,
    stdio: ['pipe', 'ignore', 'inherit'],
  });
  process.on('exit', () => qemu.kill());
  qemu.once('exit', () => process.exit(1));
  const settings =
    'BatchMode=yes StrictHostKeyChecking=no UserKnownHostsFile=/dev/null LogLevel=error ConnectTimeout=10';
  const login = [
    '-F',
    'none',
    '-i',
    key,
    '-p',
    String(port),
    ...settings.split(' ').map((one) => `-o${one}`),
  ];
  const ssh = async (command: string, account = 'sunrise'): Promise<string> =>
    (await promisify(execFile)('ssh', [...login, `${account}@127.0.0.1`, command], { timeout: BOOT_MS }))
      .stdout;
  const awaitBoot = async (): Promise<void> => {
    const state = (): Promise<string> => ssh('systemctl is-system-running --wait; true').catch(() => '');
    await waitFor('the board to boot', async () => /running|degraded/.test(await state()), BOOT_MS);
  };
  await awaitBoot();
  const user = newUser();
  async function addDevice(id: string, account: string): Promise<void> {
    const added = await user.moss(['device', 'add', id, `${account}@127.0.0.1:${port}`, '--key', key]);
    if (added.code !== 0) throw new Error(added.all);
  }
  await addDevice(DEVICE, 'sunrise');
  return { user, ssh, addDevice, awaitBoot, cutPower: () => qemu.stdin.write('system_reset\n') };
}
