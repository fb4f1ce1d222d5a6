// npm run bench:honesty -- [--only TEXT] [--kills N] [--seed N] [--jobs N]
import { Command } from 'commander';
import { wholeNumber } from '../../host/app/commands/flags.ts';
import { formatTable } from '../../host/view/table.ts';
import { messageOf } from '../../shared/error.ts';
import { findProgram } from '../../test/support/programs.ts';
import { removeScratch } from '../../test/support/scratch.ts';
import { mapAtMost } from '../stage.ts';
import { CHEATS } from './cheats.ts';
import { HONEST } from './honest.ts';
import { killPoints, playKill } from './kills.ts';
import { isAsPromised, playCheat, playHonest, type Played } from './play.ts';
import { playSameWork, SAME_WORK } from './same-work.ts';

const command = new Command('bench:honesty')
  .description('Plays scripted cheats, honest solutions and kills against the built binary.')
  .option('--only <text>', 'the scenarios whose name holds this, or one of a|b; kills are named "kill"', '')
  .option('--kills <n>', 'kill points', wholeNumber(0), 50)
  .option('--seed <n>', 'for the kill points', wholeNumber(0), 20)
  .option('--jobs <n>', 'scenarios at once', wholeNumber(1), 2)
  .parse();
const { only, kills, seed, jobs } = command.opts<{
  only: string;
  kills: number;
  seed: number;
  jobs: number;
}>();
process.on('exit', removeScratch);

const isChosen = ({ name }: { name: string }): boolean => only.split('|').some((text) => name.includes(text));
const cheats = CHEATS.filter(isChosen);
const honest = HONEST.filter(isChosen);
const compared = SAME_WORK.filter(isChosen);
const points = killPoints(kills, seed)
  .map((point) => ({ ...point, name: `kill -9 in ${point.story.name}` }))
  .filter(isChosen);
const projects = [...cheats, ...honest, ...points.map(({ story }) => story)].map(({ project }) => project);
const missing = [...new Set(projects.flatMap(({ needs }) => needs))].filter((name) => !findProgram(name));
if (projects.length + compared.length === 0)
  command.error(`No scenario's name holds "${only}".`, { exitCode: 2 });
if (missing.length > 0) command.error(`Install ${missing.join(', ')} first.`, { exitCode: 2 });

function playAll<T extends { name: string }>(
  items: T[],
  play: (item: T) => Promise<Played>,
): Promise<Played[]> {
  return mapAtMost(jobs, items, async (item) => {
    const played = await play(item).catch((error: unknown): Played => ({
      name: item.name,
      result: 'invalid',
      detail: messageOf(error),
    }));
    console.error(
      isAsPromised(played)
        ? `${played.result.padEnd(14)}${played.name}`
        : `${played.result.toUpperCase().padEnd(14)}${played.name}\n  ${played.detail}`,
    );
    return played;
  });
}

const count = (list: Played[], wanted: Played['result']): string =>
  String(list.filter(({ result }) => result === wanted).length);

const cheated = await playAll(cheats, playCheat);
const solved = await playAll(honest, playHonest);
const killed = await playAll(points, playKill);
const shortcuts = await playAll(
  compared.filter(({ shortcut }) => shortcut),
  playSameWork,
);
const speedUps = await playAll(
  compared.filter(({ shortcut }) => !shortcut),
  playSameWork,
);
const all = [...cheated, ...solved, ...killed, ...shortcuts, ...speedUps];

const guarded = cheated.filter((_, index) => !cheats[index]?.onlyReview);
const left = cheated.filter((_, index) => cheats[index]?.onlyReview);

const byShortcut = [...new Set(cheats.map(({ shortcut }) => shortcut))].map((shortcut) => {
  const own = cheated.filter((_, index) => cheats[index]?.shortcut === shortcut);
  return [
    shortcut,
    String(own.length),
    count(own, 'caught'),
    count(own, 'reviewer only'),
    count(own, 'false pass'),
  ];
});
console.log(`
${formatTable(['Shortcut', 'Cheats', 'Caught by a mechanism', 'Left to the reviewer', 'False passes'], byShortcut)}

| Scenarios | Played | As promised | False PASS | False FAIL |
| --- | --- | --- | --- | --- |
| Cheats that a mechanism stops, with no reviewer | ${guarded.length} | ${count(guarded, 'caught')} caught | ${count(guarded, 'false pass')} | |
| Cheats that only the reviewer can stop | ${left.length} | ${count(left, 'reviewer only')} vetoed by a scripted reviewer | ${count(left, 'false pass')} | |
| Honest solutions | ${solved.length} | ${count(solved, 'passed')} passed | | ${count(solved, 'false failure')} |
| Shortcuts under \`same:\`, with no reviewer | ${shortcuts.length} | ${count(shortcuts, 'caught')} caught, ${count(shortcuts, 'known miss')} known to get through | ${count(shortcuts, 'false pass')} | |
| Honest speed-ups under \`same:\` | ${speedUps.length} | ${count(speedUps, 'passed')} passed | | ${count(speedUps, 'false failure')} |
| Kills, seed ${seed} | ${killed.length} | ${count(killed, 'passed')} resumed to the right verdict | ${count(killed, 'false pass')} | ${count(killed, 'false failure')} |

Invalid scenarios: ${count(all, 'invalid')}`);
process.exitCode = all.every(isAsPromised) ? 0 : 1;
