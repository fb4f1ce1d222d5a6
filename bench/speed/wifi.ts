// Deploys of real source and real programs over a board's Wi-Fi, in bytes and in time, beside `rsync -az`.
import { randomBytes } from 'node:crypto';
import { cpSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { scratch, writeFiles } from '../../test/support/scratch.ts';
import { moss, type Lab } from './lab.ts';
import { narrowLink, type NarrowLink } from './narrow-link.ts';
import { median, run, timed, type Comparison, type Place } from './timing.ts';

const ROUNDS = 3;
/** The system's own Python is asked, since another may keep its packages and tests in there too. */
const STANDARD_LIBRARY = `import sysconfig; print(sysconfig.get_path('stdlib'))`;
/** It links all of the C++ library, so that what follows its own code moves when that grows. */
const LINK = 'g++ -O2 -g -static main.cpp -Wl,--whole-archive -lstdc++ -Wl,--no-whole-archive -o app/program';

interface Cost {
  ms: number;
  kB: number;
}

/** One workspace, whose `app` goes to the board by moss and by rsync. */
class Trial {
  readonly user: Place;
  readonly #link: NarrowLink;
  readonly #rsync: string[];
  readonly #board: Lab['board'];
  readonly #copy = scratch();

  constructor({ visitor, sshConfig, board }: Lab, link: NarrowLink) {
    this.user = visitor(link.port);
    this.#link = link;
    this.#board = board;
    // With -y, rsync too looks for a file that a new one was renamed from.
    const ssh = `ssh -F ${sshConfig} -p ${link.port}`;
    this.#rsync = ['rsync', '-azy', '--delete-after', '-e', ssh, 'app/', `board:${this.#copy}`];
  }

  pathOf(name: string): string {
    return join(this.user.workspace, name);
  }

  /** So that both start from nothing. The agent stays. */
  emptyBoard(): void {
    const stored = ['apps', 'checks', 'uploads'].map((name) => join(this.#board.folder, name));
    for (const path of [...stored, this.#copy]) rmSync(path, { recursive: true, force: true });
  }

  async cost(command: string[]): Promise<Cost> {
    const before = this.#link.carriedBytes;
    const ms = await timed(this.user, command);
    return { ms, kB: (this.#link.carriedBytes - before) / 1000 };
  }

  /** The medians, after `prepare` each time. `targets` names the units to report. */
  async compare(
    work: string,
    targets: { [Unit in keyof Cost]?: number },
    prepare: (round: number) => unknown,
    command = moss('device', 'deploy', 'board', 'app'),
  ): Promise<Comparison[]> {
    const pairs: { own: Cost; peer: Cost }[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      await prepare(round);
      pairs.push({ own: await this.cost(command), peer: await this.cost(this.#rsync) });
    }
    return (['kB', 'ms'] as const).flatMap((unit) => {
      const [target, own, peer] = [
        targets[unit],
        pairs.map((pair) => pair.own[unit]),
        pairs.map((pair) => pair.peer[unit]),
      ];
      if (target === undefined) return [];
      return {
        work: `Wi-Fi: ${work}`,
        peerName: 'rsync -az',
        unit,
        moss: median(own),
        peer: median(peer),
        target,
      };
    });
  }
}

async function onWifi(lab: Lab, measure: (trial: Trial) => Promise<Comparison[]>): Promise<Comparison[]> {
  const link = await narrowLink(lab.board.directPort);
  try {
    const trial = new Trial(lab, link);
    await trial.cost(moss('device', 'jobs', 'board'));
    return await measure(trial);
  } finally {
    await link.close();
  }
}

export function sourceOnWifi(lab: Lab): Promise<Comparison[]> {
  return onWifi(lab, async (trial) => {
    const library = (await run(trial.user, ['/usr/bin/python3', '-c', STANDARD_LIBRARY])).trim();
    cpSync(library, trial.pathOf('app'), { recursive: true, verbatimSymlinks: true });
    const first = await trial.compare("Python's library, first deploy", { kB: 1, ms: 1 }, () =>
      trial.emptyBoard(),
    );

    rmSync(trial.pathOf('app'), { recursive: true });
    const fileOf = (index: number): string => `app/d${Math.floor(index / 20)}/f${index}.py`;
    for (let index = 0; index < 20_000; index++)
      writeFiles(trial.user.workspace, { [fileOf(index)]: `n = ${index}\n` });
    // The first round sends them all, and the median passes over it.
    const one = await trial.compare('one of 20,000 files changed', { kB: 1 }, (round) =>
      writeFiles(trial.user.workspace, { [fileOf(10_000)]: '#'.repeat(round) }),
    );
    return [...first, ...one];
  });
}

export function programsOnWifi(lab: Lab): Promise<Comparison[]> {
  return onWifi(lab, async (trial) => {
    const { workspace } = trial.user;
    let [name, program] = ['app/program', readFileSync(process.execPath)];
    function insert(): void {
      const at = Math.floor(program.length * Math.random());
      program = Buffer.concat([program.subarray(0, at), randomBytes(8), program.subarray(at)]);
      writeFiles(workspace, { [name]: program });
    }
    function rename(round: number): void {
      renameSync(trial.pathOf(name), trial.pathOf((name = `app/program-${round}`)));
      insert();
    }
    function relink(round: number): Promise<string> {
      const lines = Array.from(
        { length: 1 + 5 * round },
        (_, line) => `std::cout << ${line} * count << "\\n";`,
      );
      writeFiles(workspace, {
        'main.cpp': `#include <iostream>\nint main(int count, char**) { ${lines.join(' ')} }\n`,
      });
      return run(trial.user, LINK.split(' '));
    }
    const withinMegabyte = (rows: Comparison[]): Comparison[] =>
      rows.map((row) =>
        row.unit === 'kB' ? { ...row, target: Number((1000 / row.peer).toPrecision(3)) } : row,
      );

    const check = { deploy: 'app', run: 'echo MOSS frame latency=1', expect: 'latency.max < 2ms' };
    writeFiles(workspace, { [name]: program, 'check.yaml': JSON.stringify(check) });
    const first = await trial.compare('Node, first deploy', { kB: 1, ms: 1 }, () => trial.emptyBoard());
    const edited = [
      ...(await trial.compare('8 bytes inserted in it', { kB: 1, ms: 1 }, insert)),
      ...(await trial.compare('the same, and renamed', { kB: 1 }, rename)),
      ...(await trial.compare('the same, in a check', { kB: 1 }, insert, moss('check', 'check.yaml'))),
    ];
    rmSync(trial.pathOf(name));
    // The first round sends it whole, and the median passes over it.
    return [
      ...first,
      ...withinMegabyte(edited),
      ...(await trial.compare('a C++ program, relinked', { kB: 1 }, relink)),
    ];
  });
}
