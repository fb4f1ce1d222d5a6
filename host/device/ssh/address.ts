import { isIPv6 } from 'node:net';
import { refuse } from '../../../shared/error.ts';
import { namePattern } from '../../../shared/name-pattern.ts';

export interface Address {
  host: string;
  user?: string;
  port?: number;
}

/** The host may reach a ProxyCommand, so it holds nothing that a shell reads. */
export const HOST_PATTERN = namePattern(String.raw`^[\p{L}\p{N}_:][\p{L}\p{M}\p{N}_.:%+-]*$`);
export const USER_PATTERN = namePattern(String.raw`^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.@+\\-]*$`);

function splitPort(text: string): [host?: string, port?: string] {
  if (isIPv6(text)) return [text];
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]+))(?::(\d+))?$/.exec(text) ?? [];
  return [bracketed ?? plain, port];
}

/** `host`, `user@host:port`, `::1`, `user@[fe80::1%eth0]:22` or `ssh://user@host:port`. */
export function parseAddress(typed: string): Address {
  const text = typed.trim().replace(/^ssh:\/\/(.*?)\/?$/i, '$1');
  const at = text.lastIndexOf('@');
  const user = at < 0 ? undefined : text.slice(0, at);
  const [host = '', digits] = splitPort(text.slice(at + 1));
  const port = digits === undefined ? undefined : Number(digits);
  const isPortValid = port === undefined || (port >= 1 && port <= 65_535);
  if (HOST_PATTERN.test(host) && (user === undefined || USER_PATTERN.test(user)) && isPortValid) {
    return { host, user, port };
  }
  // What stands before the @ may be user:password, which is never repeated.
  const shown = user?.includes(':') ? `…${text.slice(at)}` : typed;
  refuse(
    `"${shown}" is not an SSH address.`,
    'Write HOST, USER@HOST or USER@HOST:PORT. An IPv6 address with a port goes in brackets: [::1]:22.',
  );
}

export function formatAddress({ host, user, port }: Address): string {
  const place = port === undefined ? host : `${host.includes(':') ? `[${host}]` : host}:${port}`;
  return user === undefined ? place : `${user}@${place}`;
}
