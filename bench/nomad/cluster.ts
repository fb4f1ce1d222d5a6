// One Nomad server and some clients on loopback. Nothing in them looks for anything outside.
import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { openSync, readFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { scratch } from '../../test/support/scratch.ts';

const PATIENCE_MS = 600_000;
const ADDRESS = 'http://127.0.0.1:4646';
const ENV = { ...process.env, NOMAD_ADDR: ADDRESS, CHECKPOINT_DISABLE: '1' };

export interface Allocation {
  ID: string;
  Name: string;
  NodeName: string;
  ClientStatus: string;
}

export interface Cluster {
  nomad(...args: string[]): Promise<string>;
  allocations(): Promise<Allocation[]>;
  /** As a power cut would: the client and its tasks end at once. */
  kill(client: string): void;
}

export async function until<T>(
  what: string,
  look: () => Promise<T | false | undefined> | T | false | undefined,
): Promise<T> {
  for (const end = Date.now() + PATIENCE_MS; Date.now() < end; await sleep(250)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${what}.`);
}

const configOf = (name: string, port: number, role: string): string => `
name = "${name}"
bind_addr = "127.0.0.1"
log_level = "WARN"
disable_update_check = true
advertise {
  http = "127.0.0.1"
  rpc = "127.0.0.1"
  serf = "127.0.0.1"
}
ports {
  http = ${port}
  rpc = ${port + 1}
  serf = ${port + 2}
}
consul {
  auto_advertise = false
  server_auto_join = false
  client_auto_join = false
}
${role}`;

const SERVER = `
server {
  enabled = true
  bootstrap_expect = 1
  heartbeat_grace = "20s"
}`;

const CLIENT = `
client {
  enabled = true
  servers = ["127.0.0.1:4647"]
  network_interface = "lo"
  cpu_total_compute = 4000
  options = {
    "fingerprint.denylist" = "env_aws,env_gce,env_azure,env_digitalocean,consul,vault"
    "driver.allowlist" = "raw_exec"
  }
}
plugin "raw_exec" {
  config {
    enabled = true
  }
}`;

async function get<T>(path: string): Promise<T> {
  const response = await fetch(`${ADDRESS}/v1/${path}`);
  if (!response.ok) throw new Error(`Nomad answered ${path} with ${response.status}.`);
  return JSON.parse(await response.text());
}

export async function startCluster(program: string, clients: string[]): Promise<Cluster> {
  if (Object.keys(networkInterfaces()).join() !== 'lo')
    throw new Error('Start this with: npm run bench:nomad');
  const agents = new Map<string, { child: ChildProcess; log: string }>();
  for (const [at, name] of ['server', ...clients].entries()) {
    const folder = scratch({ 'agent.hcl': configOf(name, 4646 + 10 * at, at === 0 ? SERVER : CLIENT) });
    const log = join(folder, 'log');
    const output = openSync(log, 'w');
    const agent = [program, 'agent', '-config', join(folder, 'agent.hcl'), '-data-dir', join(folder, 'data')];
    // Each has a process namespace, as a machine would, so its tasks die with it.
    const child = spawn('unshare', ['--pid', '--fork', '--kill-child', '--mount-proc', ...agent], {
      env: ENV,
      stdio: ['ignore', output, output],
    });
    agents.set(name, { child, log });
  }
  await until('the clients to be ready', async () => {
    for (const [name, { child, log }] of agents)
      if (child.exitCode !== null) throw new Error(`Nomad's ${name} ended:\n${readFileSync(log, 'utf8')}`);
    const nodes = await get<{ Status: string }[]>('nodes').catch(() => []);
    return nodes.filter(({ Status }) => Status === 'ready').length === clients.length;
  });
  return {
    nomad: async (...args) => (await promisify(execFile)(program, args, { env: ENV })).stdout,
    allocations: () => get('job/moss-check/allocations'),
    kill: (client) => void agents.get(client)?.child.kill('SIGKILL'),
  };
}
