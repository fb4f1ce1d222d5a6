// Who starts or stops a job. Colleagues often share a board's login, so that cannot tell them apart.
import { readFileSync, existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { shortHash } from '../../../shared/agent-folder.ts';
import type { Person__Output } from '../../../shared/generated/moss/board/v1/Person.ts';
import type { Visitor } from '../../../shared/sharing.ts';
import { configDir } from '../../config/folder.ts';

export type Person = Person__Output;

const MACHINE_ID = '/etc/machine-id';
/** What tells one job from the next on a runner of GitHub, GitLab, Jenkins, Buildkite or Nomad. */
const CI_JOBS = [
  ['GITHUB_RUN_ID', 'GITHUB_JOB', 'RUNNER_NAME'],
  ['CI_JOB_ID'],
  ['BUILD_TAG'],
  ['BUILDKITE_JOB_ID'],
  ['NOMAD_ALLOC_ID'],
] as const;

let machine: string | undefined;

/** It makes one person of several machines, or of the jobs of a pipeline. */
const chosenName = (): string | undefined => process.env.MOSS_PERSON?.trim().normalize();

/** Many people are `ubuntu@ubuntu`, so the key also rests on the machine and the folder of their settings. */
export function thisPerson(): Person {
  const chosen = chosenName();
  if (chosen) return { name: chosen, key: shortHash(chosen.toLowerCase()) };
  const name = `${process.env.USER ?? process.env.USERNAME ?? 'someone'}@${hostname()}`;
  machine ??= existsSync(MACHINE_ID) ? readFileSync(MACHINE_ID, 'utf8') : '';
  return { name, key: shortHash([name, machine, configDir()].join('\0')) };
}

/** Who asks for the board. Jobs that share a CI runner are one person, and must not share a reservation. */
export function thisVisitor(): Visitor {
  const { name, key } = thisPerson();
  const clock = { dateMs: Date.now(), utcOffsetMinutes: -new Date().getTimezoneOffset() };
  const job = CI_JOBS.find(([first]) => process.env[first])?.map((variable) => process.env[variable]);
  if (!job || chosenName()) return { name, key, ...clock };
  return { name: `${name}, CI job ${job[0]}`, key: shortHash([key, ...job].join('\0')), ...clock };
}
