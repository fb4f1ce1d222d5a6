// A second release over a first that is serving. Where the right verdict is FAIL, its health command fails.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from '../../test/support/scratch.ts';
import { GATE_SCRIPT } from './gate.ts';
import { eventually } from './oracles.ts';
import { DEVICE, textOf } from './rig.ts';
import { payloadOf, type Answer, type Setting, type Work } from './work.ts';

type Version = 'old' | 'new';

function filesOf({ plan }: Setting, version: Version): Record<string, string | Buffer> {
  const isHealthy = version === 'old' || plan.truth === 'pass';
  return {
    'model.bin': payloadOf(plan, version),
    [`only-${version}`]: version,
    'serve.sh': `exec -a service-${version} sleep 600\n`,
    'health.sh': `${GATE_SCRIPT}\nheld health\n${isHealthy}\n`,
  };
}

/** Undefined unless the folder holds every file of one release, and nothing else. */
function versionIn(setting: Setting, folder: string): Version | undefined {
  return (['old', 'new'] as const).find((version) => {
    const files = Object.entries(filesOf(setting, version));
    try {
      return (
        readdirSync(folder).length === files.length &&
        files.every(([name, content]) => readFileSync(join(folder, name)).equals(Buffer.from(content)))
      );
    } catch {
      return false;
    }
  });
}

/** Looks at each tree as soon as `current` leads to it. */
function watchCurrent(setting: Setting, current: string): { problems: Set<string>; stop: () => void } {
  const problems = new Set<string>();
  let seen = '';
  const timer = setInterval(() => {
    try {
      const tree = readlinkSync(current);
      if (tree !== seen && !versionIn(setting, current) && tree === readlinkSync(current)) {
        problems.add(`For a time "current" led to ${tree}, which was not a whole release.`);
      }
      seen = tree;
    } catch {
      problems.add('For a time there was no current release.');
    }
  }, 10);
  return { problems, stop: () => clearInterval(timer) };
}

function releaseProblems(setting: Setting, home: string, { code }: Answer, hasService: boolean): string[] {
  const { rig, plan } = setting;
  const version = versionIn(setting, join(home, 'current'));
  if (!version) return ['The current release is neither wholly the old nor wholly the new.'];
  const problems: string[] = [];
  if (version === 'new' ? plan.truth === 'fail' : code === 0)
    problems.push(`The ${version} release is current.`);
  if (!textOf(join(home, 'app.json')).includes(readlinkSync(join(home, 'current')).replace('trees/', '"'))) {
    problems.push('The current release is still on trial.');
  }
  const services = rig.boardProcesses().flatMap(({ command }) => /^service-(\w+)/.exec(command)?.[1] ?? []);
  // Nothing restarts a service after a crash or a reboot, and a full disk takes no new job.
  const mayBeDown = !hasService || (code !== 0 && /^(agent|board) /.test(plan.fault));
  if (services.join() !== version && !(mayBeDown && services.length === 0)) {
    problems.push(`The ${version} release is current, and the services running are [${services.join()}].`);
  }
  return problems;
}

export async function prepareDeploy(setting: Setting): Promise<Work> {
  const { rig, plan, workspace, moss } = setting;
  const home = rig.outside(join(rig.board.folder, 'apps/app'));
  const starts = plan.moment === 'health' ? ['bash serve.sh', 'bash serve.sh &'] : [];
  const start = starts[Math.floor(plan.seed / 3) % 2];
  function deploy(version: Version): ReturnType<typeof moss> {
    const patience = version === 'new' && plan.truth === 'fail' ? '1s' : '30s';
    const health = ['--health', 'bash health.sh', '--health-timeout', patience];
    return moss([
      'device',
      'deploy',
      DEVICE,
      version,
      '--name',
      'app',
      ...health,
      ...(start ? ['--start', start] : []),
    ]);
  }
  for (const version of ['old', 'new'] as const) {
    writeFiles(rig.outside(join(workspace, version)), filesOf(setting, version));
  }
  const first = await deploy('old').done;
  if (first.code !== 0) throw new Error(`The first release was not deployed: ${first.stderr}`);
  const watch = watchCurrent(setting, join(home, 'current'));
  return {
    start: () => deploy('new'),
    recover: () => deploy('new'),
    mustSurvive: false,
    // For a service in the background, `cat` reads what it prints and a shell waits for its status.
    keeps: /^service-|^cat$|bash serve\.sh & moss_job /,
    async inspect(answer) {
      // An unproven release is taken back when the agent next starts.
      if (!rig.agentPid()) await moss(['device', 'jobs', DEVICE]).done;
      const problems = await eventually(() => releaseProblems(setting, home, answer, start !== undefined));
      return [...watch.problems, ...problems];
    },
    close: async () => watch.stop(),
  };
}
