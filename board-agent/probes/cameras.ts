// From sysfs alone. Opening a video device or scanning I2C could disturb a camera that is in use.
import type { CameraInfo } from '../../shared/generated/moss/board/v1/CameraInfo.ts';
import type { CamerasReport } from '../../shared/generated/moss/board/v1/CamerasReport.ts';
import { linkedName, namesIn, textOf } from './system-files.ts';

const V4L2 = '/sys/class/video4linux';
const MIPI = '/sys/class/vps';

export function cameras(root: string): CamerasReport {
  const video = namesIn(root, V4L2)
    .filter((node) => /^video\d+$/.test(node))
    .map((node): CameraInfo => ({
      kind: 'v4l2',
      path: `/dev/${node}`,
      name: textOf(root, V4L2, node, 'name'),
      driver: linkedName(root, V4L2, node, 'device/driver'),
    }));
  const mipi = namesIn(root, MIPI)
    .filter((name) => /^mipi_host\d+$/.test(name))
    .map((name): CameraInfo => ({ kind: 'mipi', path: `${MIPI}/${name}`, name }));
  return { cameras: [...video, ...mipi] };
}
