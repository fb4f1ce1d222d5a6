// Everything that the agent answers.
import { probeRoutes } from './probes/service.ts';
import { releaseRoutes } from './releases/service.ts';
import type { Context, Route } from './routes.ts';
import { Agent } from '../shared/wire.ts';
import { unary } from './routes.ts';

export function allRoutes(context: Context): Route[] {
  return [
    unary(Agent.Ping, () => ({ wallClockMs: Date.now() })),
    ...releaseRoutes(context),
    ...probeRoutes(),
  ];
}
