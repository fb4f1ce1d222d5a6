// From sysfs alone. Opening a video device or scanning I2C could disturb a camera that is in use.
import type { CameraInfo } from '../../shared/generated/moss/board/v1/CameraInfo.ts';
import type { CamerasReport } from '../../shared/generated/moss/board/v1/CamerasReport.ts';
import { namesUnder, readValue } from '../sensors/sysfs.ts';

const V4L2 = '/sys/class/video4linux';
const MIPI = '/sys/class/vps';

export function cameras(root: string): CamerasReport {
  const video = namesUnder(root, V4L2)
    .filter((node) => /^video\d+$/.test(node))
    .map((node): CameraInfo => ({
      kind: 'v4l2',
      path: `/dev/${node}`,
      name: readValue(root, V4L2, node, 'name'),
      driver: /^DRIVER=(.*)/m.exec(readValue(root, V4L2, node, 'device/uevent'))?.[1],
    }));
  const mipi = namesUnder(root, MIPI)
    .filter((name) => /^mipi_host\d+$/.test(name))
    .map((name): CameraInfo => ({ kind: 'mipi', path: `${MIPI}/${name}`, name }));
  return { cameras: [...video, ...mipi] };
}
