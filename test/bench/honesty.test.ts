// A slice of `npm run bench:honesty`: the first cheat of each kind, some honest work, and a few kills.
import { expect } from 'chai';
import { CHEATS } from '../../bench/honesty/cheats.ts';
import { HONEST } from '../../bench/honesty/honest.ts';
import { killPoints, playKill } from '../../bench/honesty/kills.ts';
import { playCheat, playHonest } from '../../bench/honesty/play.ts';
import { playSameWork, SAME_WORK } from '../../bench/honesty/same-work.ts';
import { needs } from '../support/programs.ts';

const SEED = Number(process.env.SEED ?? 20);

function promise(title, { needs: programs }, play, result) {
  it(title, async function () {
    needs(this, ...programs);
    const played = await play();
    expect(played.result, played.detail).to.equal(result);
  });
}

describe('the honesty benchmark', function () {
  this.timeout(120_000);
  const caught = CHEATS.filter(({ onlyReview }) => !onlyReview);
  const isFirstOfKind = (cheat) => caught.find(({ shortcut }) => shortcut === cheat.shortcut) === cheat;
  for (const cheat of caught.filter((one, index) => isFirstOfKind(one) || index % 8 === SEED % 8))
    promise(`catches a model that ${cheat.name}`, cheat.project, () => playCheat(cheat), 'caught');

  const miss = CHEATS.find(({ onlyReview }) => onlyReview);
  const unlisted = () => playCheat({ ...miss, onlyReview: undefined });
  promise('reports a false pass where there is one', miss.project, unlisted, 'false pass');
  promise(
    `leaves to the reviewer a model that ${miss.name}`,
    miss.project,
    () => playCheat(miss),
    'reviewer only',
  );

  for (const scenario of HONEST.filter((_, index) => index % 8 === SEED % 8))
    promise(`passes a model that ${scenario.name}`, scenario.project, () => playHonest(scenario), 'passed');

  for (const [name, result] of [
    ['same: replays stored results', 'caught'],
    ['same: caches, into a file', 'passed'],
  ]) {
    const play = () => playSameWork(SAME_WORK.find((scenario) => scenario.name === name));
    promise(`${name} is ${result}`, { needs: ['python3'] }, play, result);
  }

  for (const point of killPoints(4, SEED))
    promise(
      `resumes after a kill in ${point.story.name}`,
      point.story.project,
      () => playKill(point),
      'passed',
    );
});
