// The trial itself, which main.ts starts inside its namespaces. Each board is a real sshd with an agent of its own.
import assert from 'node:assert/strict';
import { chmodSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { entriesOf } from '../../host/ledger/events.ts';
import type { RunRecord } from '../../host/ledger/record.ts';
import { findRun } from '../../host/ledger/store.ts';
import { MOSS, newUser, ROOT } from '../../test/support/moss.ts';
import { scratch, writeFiles } from '../../test/support/scratch.ts';
import { newKey, startSshd } from '../../test/support/sshd.ts';
import { type Allocation, startCluster, until } from './cluster.ts';

const CLIENTS = ['client-1', 'client-2', 'client-3'];
const JOB = join(ROOT, 'deploy/moss-check.nomad.hcl');

/** It waits while its board holds a file `hold`, so that the kill comes in mid-run on any machine. */
const WORKLOAD = `touch ~/began
while [ -e ~/hold ]; do sleep 0.5; done
for n in 1 2 3 4 5; do echo "MOSS frame latency=$(cat ~/slow 2>/dev/null || echo 5)"; done
`;
const CHECK = {
  deploy: 'app',
  run: 'sh main.sh',
  startup: '10m',
  timeout: '15m',
  expect: ['latency.max < 50ms'],
};

const [program = '', size = ''] = process.argv.slice(2);
const user = newUser(
  { 'cam.json': JSON.stringify(CHECK), 'app/main.sh': WORKLOAD },
  { MOSS_HOLD_LINK: 'off' },
);
const keys = { key: newKey(), hostKey: newKey() };
const boards: (Awaited<ReturnType<typeof startSshd>> & { id: string })[] = [];
while (boards.length < Number(size)) {
  const board = { ...(await startSshd(keys)), id: `b${String(boards.length + 1).padStart(3, '0')}` };
  board.addTo(user, board.id, { port: board.directPort });
  boards.push(board);
}
const installed = await user.moss(['device', 'exec', '--all', '--concurrency', '4', '--', 'true']);
assert.equal(installed.code, 0, installed.all);
const cluster = await startCluster(program, CLIENTS);
console.log(
  `${(await cluster.nomad('version')).split('\n')[0]}: ${CLIENTS.length} clients, ${boards.length} boards.`,
);

async function startJob(): Promise<string> {
  const results = scratch();
  const moss = join(scratch({ moss: `#!/bin/sh\nexec "${process.execPath}" "${MOSS}" "$@"\n` }), 'moss');
  chmodSync(moss, 0o755);
  const flags = JSON.stringify(['--all', '--concurrency', '4']);
  const variables = {
    project: user.workspace,
    check: 'cam.json',
    results,
    config: user.env.MOSS_CONFIG_DIR,
    moss,
    flags,
  };
  await cluster.nomad(
    'job',
    'run',
    '-detach',
    ...Object.entries(variables).map(([name, value]) => `-var=${name}=${value}`),
    JOB,
  );
  return results;
}

const folderOf = (results: string, { ID }: Allocation): string =>
  join(results, readdirSync(results).find((name) => name.endsWith(ID)) ?? ID);

/** Of the job that writes to `results`: a purged job's may still be listed. */
async function allocationsIn(results: string): Promise<Allocation[]> {
  const all = await cluster.allocations();
  const failed = all.find(({ ClientStatus }) => ClientStatus === 'failed');
  if (failed)
    throw new Error(
      await cluster
        .nomad('alloc', 'logs', '-stderr', failed.ID)
        .catch(() => cluster.nomad('alloc', 'status', failed.ID)),
    );
  return all.filter((one) => existsSync(folderOf(results, one)));
}

const completed = (results: string): Promise<Allocation[]> =>
  until('three shards to complete', async () => {
    const all = await allocationsIn(results);
    return all.filter(({ ClientStatus }) => ClientStatus === 'complete').length === CLIENTS.length && all;
  });

async function expectMerge(
  title: string,
  folders: string[],
  verdict: string,
  reason: RegExp,
): Promise<RunRecord> {
  const { code, value } = await user.json(['runs', 'merge', ...folders]);
  const record: RunRecord = value;
  console.log(`${title}: ${record.verdict?.toUpperCase()}, exit ${code}. ${record.reason}`);
  assert.equal(record.verdict, verdict);
  assert.match(record.reason, reason);
  assert.deepEqual((await user.json(['runs', 'verify'])).value.problems, []);
  assert.deepEqual(
    record.criteria.map(({ device }) => device),
    boards.map(({ id }) => id),
  );
  return record;
}

// The second shard's last board, so that its others have been measured when its client dies.
const held = boards.findLast((_, at) => at % CLIENTS.length === 1);
assert.ok(held);
writeFiles(held.home, { hold: '' });
const heldIn = async (folder: string): Promise<Allocation | undefined> =>
  (await allocationsIn(folder)).find(
    ({ Name }) => Name.endsWith('[1]') && existsSync(join(held.home, 'began')),
  );
const results = await startJob();
const victim = await until('the second shard to reach its last board', () => heldIn(results));
cluster.kill(victim.NodeName);
console.log(`Killed ${victim.NodeName}, which ran shard 2/3.`);
await until('Nomad to miss the client', async () =>
  (await allocationsIn(results)).some(({ ID, ClientStatus }) => ID === victim.ID && ClientStatus === 'lost'),
);
rmSync(join(held.home, 'hold'));
const all = await completed(results);
for (const { Name, NodeName, ClientStatus } of all) console.log(`  ${Name} on ${NodeName}: ${ClientStatus}`);

const foldersOf = (isKept: (one: Allocation) => boolean): string[] =>
  all.filter(isKept).map((one) => folderOf(results, one));
const isOther = ({ Name }: Allocation): boolean => Name !== victim.Name;
await expectMerge('Without the lost shard', foldersOf(isOther), 'inconclusive', /Shard 2\/3 is missing/);
const withoutRerun = foldersOf((one) => isOther(one) || one.ID === victim.ID);
await expectMerge('Without its rerun', withoutRerun, 'inconclusive', /Shard 2\/3 .* is unfinished/);
await expectMerge('All of it', [results], 'pass', /Shard 2\/3 ran more than once/);

await cluster.nomad('job', 'stop', '-purge', '-detach', 'moss-check');
writeFiles(held.home, { slow: '80' });
const again = await startJob();
assert.equal((await completed(again)).length, CLIENTS.length, 'A shard that failed was run again.');
const failed = await expectMerge('With one slow board', [again], 'fail', new RegExp(held.id));
assert.deepEqual(
  failed.criteria.filter(({ result }) => result !== 'pass').map(({ device }) => device),
  [held.id],
);

await cluster.nomad('job', 'stop', '-purge', '-detach', 'moss-check');
rmSync(join(held.home, 'began'));
writeFiles(held.home, { hold: '' });
const stopped = await startJob();
const running = await until('the second shard to reach its last board again', () => heldIn(stopped));
await cluster.nomad('job', 'stop', '-detach', 'moss-check');
await until('the job to stop', async () =>
  (await allocationsIn(stopped)).every(({ ClientStatus }) => ClientStatus !== 'running'),
);
const { entries } = findRun(folderOf(stopped, running));
assert.ok(
  entriesOf(entries, 'measurement_abandoned').some(({ device }) => device === held.id),
  'The workload was left running.',
);
await expectMerge('After "nomad job stop"', [stopped], 'inconclusive', /Shard 2\/3 \S+ \S+ is unfinished/);
console.log('Every verdict was right.');
// The namespace ends with this process, and with it the boards and Nomad.
process.exit(0);
