import { goalUser, shell } from './goal.ts';
import type { Step } from './model.ts';

/** A workload that reports whatever figure its files hold, so that a busy machine cannot move it. */
const WORKLOAD = 'echo MOSS metric speed=$(cat speed) quality=$(cat quality)';

export const speed = (value) => shell(`echo ${value} > app/speed`);

/** A user whose app begins at a speed of 7. */
export function speedUser(steps: Step[], expect: string[], files = {}) {
  return goalUser(steps, {
    'app/speed': '7\n',
    'app/quality': '90\n',
    'app/run.sh': WORKLOAD,
    'speed.yaml': JSON.stringify({ deploy: 'app', run: 'sh run.sh', expect }),
    ...files,
  });
}

export const ON_LOCAL = ['--check', 'speed.yaml', '--device', 'local'];
