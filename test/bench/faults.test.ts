// A slice of `npm run bench:faults`: each fault once, in one of three fixed cases, or else on work that the seed picks.
import { spawnSync } from 'node:child_process';
import { expect } from 'chai';
import { runCase } from '../../bench/faults/case.ts';
import { KINDS, planFor, titleOf } from '../../bench/faults/plan.ts';
import { startRig } from '../../bench/faults/rig.ts';
import { needs, skipBecause } from '../support/programs.ts';

const SEED = Number(process.env.SEED ?? 20);
/** A reboot in a goal's last attempt, a service that outlives a killed agent's trial, and a host whose log cannot be written. */
const ALWAYS = [72, 100, 141];

const picked = [...new Set(KINDS.map(({ fault }) => fault))].map((fault, index) => {
  const seeds = [...KINDS.keys()].filter((seed) => KINDS[seed].fault === fault);
  return ALWAYS.find((seed) => planFor(seed).fault === fault) ?? seeds[(SEED + index) % seeds.length];
});

describe('under a fault, moss gives the right verdict or none', function () {
  this.timeout(180_000);
  let rig;
  before(async function () {
    needs(this, 'sshd', 'unshare', 'nsenter');
    if (spawnSync('unshare', [process.getuid() === 0 ? '-m' : '-Urm', 'true']).status !== 0)
      skipBecause(this, 'no mount namespace can be made here');
    rig = await startRig();
  });
  after(() => rig?.stop());

  for (const plan of picked.map(planFor)) {
    it(`${titleOf(plan)} (seed ${plan.seed})`, async () => {
      const { problems, answers } = await runCase(rig, plan);
      expect(problems, JSON.stringify(answers)).to.deep.equal([]);
    });
  }
});
