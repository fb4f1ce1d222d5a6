// Everything that the agent answers.
import { agentRoutes } from './agent-service.ts';
import { jobRoutes } from './jobs/service.ts';
import { probeRoutes } from './probes/service.ts';
import { releaseRoutes } from './releases/service.ts';
import type { Context, Route } from './routes.ts';

export function allRoutes(context: Context): Route[] {
  const routes = [...releaseRoutes(context), ...probeRoutes(context), ...jobRoutes(context)];
  return [...agentRoutes(context, routes), ...routes];
}
