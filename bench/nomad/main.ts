// Runs deploy/moss-check.nomad.hcl on real Nomad, and kills a client in mid-run: npm run bench:nomad -- [BOARDS]
// All of it happens in namespaces of its own. The network has only loopback, and no process or mount outlives them.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findProgram } from '../../test/support/programs.ts';

const NOMAD_VERSION = '1.11';

function nomadIn(folder: string): string {
  const found = process.env.NOMAD ?? findProgram('nomad');
  if (found) return found;
  const prefix = join(folder, 'nomad');
  execFileSync('micromamba', ['create', '-qy', '-p', prefix, '-c', 'conda-forge', `nomad=${NOMAD_VERSION}`], {
    stdio: 'inherit',
  });
  return join(prefix, 'bin/nomad');
}

const [boards = '60'] = process.argv.slice(2);
if (!/^\d+$/.test(boards) || Number(boards) < 3) throw new Error('Give the number of boards: 3 or more.');
if (process.getuid?.() !== 0) throw new Error("Nomad's clients and the namespaces need root.");

// In this private copy of the mounts Nomad finds no cgroups, and so makes none.
// The shell stays, to reap orphans.
const INSIDE = 'ip link set lo up && umount -R /sys/fs/cgroup && mount -t tmpfs none /run && "$@"; exit $?';
const NAMESPACES = [
  '--net',
  '--mount',
  '--propagation=private',
  '--pid',
  '--fork',
  '--kill-child',
  '--mount-proc',
];

const folder = mkdtempSync(join(tmpdir(), 'moss-nomad-'));
// Ctrl+C reaches the trial too. This process stays to remove its files.
process.on('SIGINT', () => {});
try {
  const nomad = nomadIn(folder);
  if (!existsSync(nomad)) throw new Error(`There is no Nomad at ${nomad}.`);
  const trial = [process.execPath, ...process.execArgv, join(import.meta.dirname, 'trial.ts'), nomad, boards];
  const { status } = spawnSync('unshare', [...NAMESPACES, 'sh', '-c', INSIDE, 'sh', ...trial], {
    stdio: 'inherit',
    env: { PATH: process.env.PATH, HOME: folder, TMPDIR: folder },
  });
  process.exitCode = status ?? 1;
} finally {
  rmSync(folder, { recursive: true, force: true });
}
