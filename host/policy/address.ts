import { BlockList, isIP } from 'node:net';

const NOT_PUBLIC = `0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24
  192.168.0.0/16 224.0.0.0/3 ::/96 64:ff9b:1::/48 fc00::/7 fe80::/10 fec0::/10 ff00::/8`;

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

/** Takes a URL's `hostname`, which has already turned forms such as 0x7f.1 into plain addresses. */
export function isPrivateHost(hostname: string): boolean {
  const host = hostname.replaceAll(/^\[|\]$|\.$/g, '');
  if (!isIP(host)) return !host.includes('.') || /\.(localhost|local|internal|lan|home\.arpa)$/.test(host);
  const ranges = new BlockList();
  for (const range of NOT_PUBLIC.split(/\s+/)) {
    const [address = '', bits] = range.split('/');
    ranges.addSubnet(address, Number(bits), familyOf(address));
  }
  return ranges.check(host, familyOf(host));
}
