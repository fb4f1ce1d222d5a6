import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { RoboticsReport } from '../../shared/generated/moss/board/v1/RoboticsReport.ts';
import type { RosDistribution } from '../../shared/generated/moss/board/v1/RosDistribution.ts';
import { namesUnder, readValue } from '../sensors/sysfs.ts';

const TOOLS = 'python3 gcc cmake colcon ros2 ffmpeg gst-launch-1.0 v4l2-ctl hrt_model_exec trtexec'.split(
  ' ',
);

function distributions(root: string, kind: 'tros' | 'ros'): RosDistribution[] {
  return ['', ...namesUnder(root, 'opt', kind)]
    .map((name) => ({ kind, name, setup: join('/opt', kind, name, 'setup.bash') }))
    .filter(({ setup }) => existsSync(join(root, setup)));
}

/** The Python package, or else the C library under it. */
function findHobotDnn(root: string): string {
  const packages = ['/usr/local/lib', '/usr/lib'].flatMap((lib) =>
    namesUnder(root, lib)
      .filter((name) => name.startsWith('python3'))
      .flatMap((python) =>
        ['dist-packages', 'site-packages'].map((site) => join(lib, python, site, 'hobot_dnn')),
      ),
  );
  const libraries = ['/usr/lib', '/usr/lib/hbbpu', '/usr/hobot/lib'].map((lib) => join(lib, 'libdnn.so'));
  return [...packages, ...libraries].find((path) => existsSync(join(root, path))) ?? '';
}

export function robotics(root: string, home: string, path: string): RoboticsReport {
  const exported = readValue(home, '.bashrc').matchAll(/^\s*export\s+ROS_DOMAIN_ID=["']?(\d+)/gm);
  return {
    distributions: [...distributions(root, 'tros'), ...distributions(root, 'ros')],
    hobotDnn: findHobotDnn(root),
    tools: TOOLS.filter((tool) => path.split(delimiter).some((folder) => existsSync(join(folder, tool)))),
    bashrcDomainId: [...exported].at(-1)?.[1],
  };
}
