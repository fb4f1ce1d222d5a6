// What a large model and very many files cost a board, once they are there.
import { randomBytes } from 'node:crypto';
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratch, writeFiles } from '../../test/support/scratch.ts';
import { freshAgent } from './agent.ts';
import { changeOneFile, DEPLOY, writeTree } from './deploys.ts';
import { moss, type Lab } from './lab.ts';
import { inTurns, run, timed, type Comparison, type Place } from './timing.ts';

const MODEL_MB = 1000;
const MANY_FILES = 95_000;

/** Its workload is as short as can be, so that the time is moss's. */
function writeCheck({ workspace }: Place, name: string): string[] {
  const check = { name, deploy: 'app', run: 'echo MOSS metric score=1', expect: ['score.min >= 1'] };
  writeFiles(workspace, { [`${name}.yaml`]: JSON.stringify(check) });
  return moss('check', `${name}.yaml`);
}

export async function besideModel(lab: Lab): Promise<Comparison[]> {
  const user = lab.visitor();
  await freshAgent(lab, user, 'model');
  writeTree(user, 20);
  for (let mb = 0; mb < MODEL_MB; mb += 10)
    appendFileSync(join(user.workspace, 'app/model.bin'), randomBytes(10e6));
  const commands = { deploy: DEPLOY, check: writeCheck(user, 'first') };
  const rsync = ['rsync', '-a', '-e', `ssh -F ${lab.sshConfig}`, 'app/', `board:${scratch()}`];
  for (const command of [DEPLOY, DEPLOY, writeCheck(user, 'second'), commands.check])
    await run(user, command);
  const rows: Comparison[] = [];
  for (const [name, command] of Object.entries(commands)) {
    function again(): Promise<number> {
      changeOneFile(user);
      return timed(user, command);
    }
    const times = await inTurns(11, again, () => timed(user, rsync));
    rows.push({
      work: `${name}, one file changed beside 1 GB`,
      peerName: 'rsync -a',
      unit: 'ms',
      target: 0.8,
      ...times,
    });
  }
  const usedKb = Number.parseInt(await run(user, ['du', '-sk', join(lab.board.home, 'model')]));
  const disk = { unit: 'MB', moss: usedKb * 0.001024, peer: MODEL_MB };
  return [
    ...rows,
    { work: "board's disk, 1 GB in an app and two checks", peerName: 'the model', target: 2.2, ...disk },
  ];
}

export async function manyFiles(lab: Lab): Promise<Comparison[]> {
  const user = lab.visitor();
  const pid = await freshAgent(lab, user, 'many');
  writeTree(user, MANY_FILES);
  const check = writeCheck(user, 'many');
  for (const command of [DEPLOY, DEPLOY, DEPLOY, moss('device', 'rollback', 'board', 'app'), check, check]) {
    changeOneFile(user);
    await run(user, command);
  }
  const peakKb = Number(/^VmHWM:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
  const memory = { unit: 'MB', moss: peakKb / 1024, peer: 150 };
  return [{ work: "agent's peak memory, 95,000 files", peerName: 'the bound', target: 1, ...memory }];
}
