import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import type { NetworkReport } from '../../shared/generated/moss/board/v1/NetworkReport.ts';
import { countIn, namesUnder, readValue } from '../sensors/sysfs.ts';

/** Of the default route with the lowest metric. The kernel writes it as little-endian hex. */
function gatewayIn(table: string): string {
  const [route] = table
    .split('\n')
    .map((line) => line.split(/\s+/))
    .filter((fields) => fields[1] === '00000000' && fields[7] === '00000000' && fields[2] !== '00000000')
    .toSorted((a, b) => Number(a[6]) - Number(b[6]));
  return [...Buffer.from(route?.[2] ?? '', 'hex')].toReversed().join('.');
}

export function network(root: string): NetworkReport {
  // Node lists only what is up and has an address; sysfs also knows an unplugged port and a CAN bus.
  const addressed = networkInterfaces();
  const known = namesUnder(root, 'sys/class/net').filter((name) => name !== 'bonding_masters');
  const interfaces = (known.length > 0 ? known : Object.keys(addressed)).map((name) => {
    const folder = join(root, 'sys/class/net', name);
    return {
      name,
      state: readValue(folder, 'operstate') || 'unknown',
      mac: readValue(folder, 'address'),
      addresses: (addressed[name] ?? []).map(({ cidr, address }) => cidr ?? address),
      speedMbps: countIn(folder, 'speed'),
      receivedBytes: countIn(folder, 'statistics/rx_bytes'),
      sentBytes: countIn(folder, 'statistics/tx_bytes'),
    };
  });
  return { interfaces, gateway: gatewayIn(readValue(root, 'proc/net/route')) };
}
