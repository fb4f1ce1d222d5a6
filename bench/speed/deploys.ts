import { randomBytes } from 'node:crypto';
import { scratch, writeFiles } from '../../test/support/scratch.ts';
import { moss, slowLink, type Lab } from './lab.ts';
import { inTurns, timed, type Comparison, type Place } from './timing.ts';

export const DEPLOY = moss('device', 'deploy', 'board', 'app');

/** Source files of 4 KB, twenty to a folder. */
export function writeTree({ workspace }: Place, files: number): void {
  for (let index = 0; index < files; index++)
    writeFiles(workspace, {
      [`app/d${Math.floor(index / 20)}/f${index}.py`]: randomBytes(2048).toString('hex'),
    });
}

let changes = 0;

/** The size changes too: rsync misses an edit that keeps both size and second. */
export function changeOneFile({ workspace }: Place): void {
  writeFiles(workspace, { 'app/d0/f0.py': '#'.repeat(++changes) });
}

export async function deployTree({ visitor, sshConfig }: Lab): Promise<Comparison[]> {
  const user = visitor();
  writeTree(user, 2000);
  const rsync = ['rsync', '-a', '-e', `ssh -F ${sshConfig}`, 'app/', `board:${scratch()}`];
  function deploy(): Promise<number> {
    changeOneFile(user);
    return timed(user, DEPLOY);
  }
  const times = await inTurns(15, deploy, () => timed(user, rsync));
  return [
    { work: 'deploy 2,000 files, one changed', peerName: 'rsync -a', unit: 'ms', target: 0.8, ...times },
  ];
}

async function deployLargeFile(
  { visitor, sshConfig }: Lab,
  port: number,
  how: string,
  target: number,
): Promise<Comparison> {
  const user = visitor(port);
  const scp = ['scp', '-F', sshConfig, '-P', String(port), 'app/model.bin', `board:${scratch()}`];
  function deploy(): Promise<number> {
    writeFiles(user.workspace, { 'app/model.bin': randomBytes(100_000_000) });
    return timed(user, DEPLOY);
  }
  const times = await inTurns(7, deploy, () => timed(user, scp));
  return { work: `deploy 100 MB, ${how}`, peerName: 'scp', unit: 'ms', target, ...times };
}

export async function copyLarge({ visitor, sshConfig }: Lab): Promise<Comparison[]> {
  const user = visitor();
  const copy = moss('device', 'cp', 'model.bin', `board:${scratch()}`);
  const scp = ['scp', '-F', sshConfig, 'model.bin', `board:${scratch()}`];
  function copyAnother(): Promise<number> {
    writeFiles(user.workspace, { 'model.bin': randomBytes(100_000_000) });
    return timed(user, copy);
  }
  const times = await inTurns(7, copyAnother, () => timed(user, scp));
  return [{ work: 'device cp 100 MB, loopback', peerName: 'scp', unit: 'ms', target: 1.25, ...times }];
}

export async function deployLarge(lab: Lab): Promise<Comparison[]> {
  const near = await deployLargeFile(lab, lab.board.directPort, 'loopback', 1.25);
  const link = await slowLink(lab.board.directPort, () => 5);
  return [near, await deployLargeFile(lab, link.port, '10 ms round trip', 1.5).finally(() => link.close())];
}
