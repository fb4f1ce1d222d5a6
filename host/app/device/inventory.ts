// Other tools' lists of boards, as the arguments of `device add`.
import * as z from 'zod';
import type { DeviceFlags } from './add.ts';

export interface Entry {
  id: string;
  address: string;
  flags: DeviceFlags;
  /** Why it is no board that moss can reach. */
  unfit?: string;
  notes: string[];
}

const record = z.record(z.string(), z.unknown());
type Fields = z.output<typeof record>;

const groupSchema = z.object({
  hosts: z.array(z.string()).default([]),
  children: z.array(z.string()).default([]),
  vars: record.default({}),
});
type Group = z.output<typeof groupSchema>;

const ansibleSchema = z
  .object({ _meta: z.object({ hostvars: z.record(z.string(), record) }) })
  .catchall(groupSchema);
const mossSchema = z.union([
  z.array(record),
  z.object({ devices: z.union([z.array(record), z.record(z.string(), record)]) }),
]);

/** Ansible marks some text as `{"__ansible_unsafe": "…"}`. */
const scalar = z.union([
  z.string(),
  z.number().transform(String),
  z.object({ __ansible_unsafe: z.string() }).transform((value) => value.__ansible_unsafe),
]);

const SSH_CONNECTIONS = /^(\w+\.\w+\.)?(ssh|smart|paramiko(_ssh)?|libssh)$/;
const ENV_LOOKUP = /^\{\{\s*lookup\(\s*['"](?:ansible\.builtin\.)?env['"]\s*,\s*['"](\w+)['"]\s*\)\s*\}\}$/;
const PASSWORD_NOTE = 'its password was not copied: moss asks for it, or takes --password-env';

function firstOf(fields: Fields, ...names: string[]): string | undefined {
  return names.map((name) => scalar.safeParse(fields[name]).data).find(Boolean);
}

function portOf(text: string | undefined): number | undefined {
  return text === undefined ? undefined : Number(text);
}

/** Each host's groups, the outermost first, as their variables are applied. */
function groupsByHost(groups: Map<string, Group>): Map<string, Set<string>> {
  const parents = new Map<string, string[]>();
  for (const [name, { children }] of groups) {
    for (const child of children) parents.set(child, [...(parents.get(child) ?? []), name]);
  }
  const byHost = new Map<string, Set<string>>();
  for (const [name, { hosts }] of groups) {
    const lineage = new Set([name]);
    for (const each of lineage) for (const parent of parents.get(each) ?? []) lineage.add(parent);
    for (const host of hosts)
      byHost.set(host, new Set([...(byHost.get(host) ?? []), ...[...lineage].toReversed()]));
  }
  return byHost;
}

function ansibleEntry(id: string, vars: Fields, groups: string[]): Entry {
  const variable = (...names: string[]): string | undefined =>
    firstOf(vars, ...names.map((name) => `ansible_${name}`));
  const sshArguments = `${variable('ssh_common_args') ?? ''} ${variable('ssh_extra_args') ?? ''}`;
  const passwordEnv = ENV_LOOKUP.exec(variable('password', 'ssh_pass', 'ssh_password') ?? '')?.[1];
  const hasPassword = Object.keys(vars).some((name) => /^ansible_(password|ssh_pass(word)?)$/.test(name));
  const address = variable('host', 'ssh_host') ?? id;
  const port = variable('port', 'ssh_port');
  const flags = {
    user: variable('user', 'ssh_user'),
    key: variable('ssh_private_key_file', 'private_key_file'),
    jump: /(?:-J\s*|ProxyJump[= ])["']?([^\s"']+)/i.exec(sshArguments)?.[1],
    passwordEnv,
  };
  const connection = variable('connection') ?? 'ssh';
  const unfit = [
    !SSH_CONNECTIONS.test(connection) && `its connection is ${connection}, not ssh`,
    /ProxyCommand/i.test(sshArguments) && 'it needs a ProxyCommand, which belongs in ~/.ssh/config',
    [address, port, ...Object.values(flags)].some((value) => value?.includes('{{')) &&
      'its settings hold a template',
  ].find((reason) => reason !== false);
  const label = groups.filter((name) => name !== 'all' && name !== 'ungrouped').map((name) => `${name}=true`);
  return {
    id,
    address,
    flags: { ...flags, port: portOf(port), label },
    unfit,
    notes: hasPassword && !passwordEnv ? [PASSWORD_NOTE] : [],
  };
}

function fromAnsible({ _meta, ...named }: z.output<typeof ansibleSchema>): Entry[] {
  const groups = new Map<string, Group>(Object.entries(named));
  const byHost = groupsByHost(groups);
  return [...new Set([...byHost.keys(), ...Object.keys(_meta.hostvars)])].map((host) => {
    const names = [...(byHost.get(host) ?? [])];
    // With --export, variables stay with their groups.
    const layers = [...names.map((name) => groups.get(name)?.vars ?? {}), _meta.hostvars[host] ?? {}];
    return ansibleEntry(host, Object.fromEntries(layers.flatMap(Object.entries)), names);
  });
}

function mossEntry(device: Fields, key?: string): Entry {
  const fields = { ...device, ...record.safeParse(device.auth).data };
  const address = firstOf(fields, 'host') ?? '';
  const labels = record.safeParse(fields.labels).data ?? {};
  const flags = {
    port: portOf(firstOf(fields, 'port')),
    // Moss's own default.
    user: firstOf(fields, 'user', 'username') ?? 'root',
    kind: firstOf(fields, 'kind'),
    key: firstOf(fields, 'privateKeyPath', 'keyPath'),
    passwordEnv: firstOf(fields, 'passwordEnvVar'),
    passphraseEnv: firstOf(fields, 'passphraseEnvVar'),
    label: Object.keys(labels).map((name) => `${name}=${firstOf(labels, name) ?? ''}`),
  };
  return {
    id: firstOf(fields, 'deviceId', 'id') ?? key ?? address,
    address,
    flags,
    notes: 'password' in fields ? [PASSWORD_NOTE] : [],
  };
}

/** Undefined if the value is neither Ansible's inventory nor Moss's device list. */
export function readInventory(value: unknown): Entry[] | undefined {
  const ansible = ansibleSchema.safeParse(value).data;
  if (ansible) return fromAnsible(ansible);
  const moss = mossSchema.safeParse(value).data;
  const devices = Array.isArray(moss) ? moss : moss?.devices;
  if (devices === undefined) return undefined;
  return Array.isArray(devices)
    ? devices.map((device) => mossEntry(device))
    : Object.entries(devices).map(([key, device]) => mossEntry(device, key));
}
