import { COPY_CHANNEL } from '../../shared/copy/channel.ts';
import { TUNNEL_CHANNEL } from '../../shared/tunnel.ts';
import { raw, type Route } from '../routes.ts';
import { serveCopy } from './copy.ts';
import { serveForward } from './forward.ts';

export function accessRoutes(): Route[] {
  return [raw(COPY_CHANNEL, serveCopy), raw(TUNNEL_CHANNEL, serveForward)];
}
