// The Agent service of proto/agent.proto.
import { setTimeout } from 'node:timers/promises';
import type { Readings } from '../shared/generated/moss/board/v1/Readings.ts';
import type { ShutdownReply } from '../shared/generated/moss/board/v1/ShutdownReply.ts';
import { Agent } from '../shared/wire.ts';
import { identify } from './identity.ts';
import { takeInventory } from './inventory.ts';
import { stopOtherAgents } from './residents.ts';
import { streaming, unary, type Context, type Route } from './routes.ts';
import { openSensors, SAMPLE_PERIOD_MS } from './sensors/sensors.ts';

const LONGEST_PERIOD_MS = 3_600_000;

async function* monitor(periodMs: number, signal: AbortSignal): AsyncGenerator<Readings> {
  const sensors = openSensors();
  const period = Math.min(Math.max(periodMs, SAMPLE_PERIOD_MS), LONGEST_PERIOD_MS);
  try {
    sensors.read();
    // The first reading comes soon, however long the period.
    for (let waitMs = Math.min(period, 250); ; waitMs = period) {
      await setTimeout(waitMs, undefined, { signal });
      yield { values: sensors.read() };
    }
  } finally {
    sensors.close();
  }
}

async function shutDown({ jobs, folder, exit }: Context): Promise<ShutdownReply> {
  const stoppedJobs = (await jobs.list()).filter(({ end }) => !end).map(({ id }) => id);
  await Promise.all(stoppedJobs.map((id) => jobs.stop(id)));
  await stopOtherAgents(folder);
  await exit('a host asked');
  return { stoppedJobs };
}

/** `others` are the routes of the other services, which the identity lists. */
export function agentRoutes(context: Context, others: Route[]): Route[] {
  const named = others.flatMap(
    (route) => (route.kind === 'grpc' && /(\w+)\/\w+$/.exec(route.path)?.[1]) || [],
  );
  const services = [...new Set(['Agent', ...named])];
  return [
    unary(Agent.Ping, () => ({ wallClockMs: Date.now() })),
    unary(Agent.Identify, async () => {
      const identity = identify(context);
      const { reservation } = await context.jobs.reservations.book.look();
      return { ...identity, reservation, agent: { ...identity.agent, services } };
    }),
    unary(Agent.TakeInventory, takeInventory),
    streaming(Agent.Monitor, ({ periodMs }, signal) => monitor(periodMs, signal)),
    unary(Agent.Shutdown, () => shutDown(context)),
  ];
}
