// What the lane tools do.
import { setTimeout as sleep } from 'node:timers/promises';
import { plural } from '../../shared/text.ts';
import type { Conversation } from '../conversation/conversation.ts';
import { shorten } from '../conversation/output.ts';
import type { ToolContext, ToolResult } from '../conversation/tool.ts';
import { selectDevices } from '../device/registry/select.ts';
import { decide } from '../policy/decide.ts';
import { ancestorsOf } from '../goal/child/account.ts';
import { grantOf } from '../goal/child/setup.ts';
import { waitingMail } from '../goal/mailbox.ts';
import { execEffect } from '../tools/shell/session.ts';
import type { Member } from './members.ts';
import { sendMessage } from './messages.ts';
import { listPeers } from './live-runs.ts';
import { laneNamed, openLanes, type Lane } from './roster.ts';
import { rowsOf, treeOf } from './tree.ts';
import { POLL_MS, type Team } from './team.ts';
import type { AssignmentInput, MemberInput, SubagentInput, WaitInput } from './inputs.ts';

const MAIL_WAIT_SECONDS = 60;

function memberOf({ max_turns: maxTurns, ...member }: MemberInput): Member {
  return { ...member, author: 'model', budget: maxTurns === undefined ? undefined : { maxTurns } };
}

function resultOf(lanes: Lane[], note: string): ToolResult {
  const summary = lanes.map(({ name, end }) => `${name} ${end?.state ?? 'is at work'}`).join(', ');
  return { text: `${summary}. ${note}`, summary };
}

const REPORTS_FOLLOW = 'Each report arrives as a message when its lane ends.';

export class Calls {
  readonly #team: Team;
  readonly #conversation: Conversation;

  constructor(team: Team, conversation: Conversation) {
    this.#team = team;
    this.#conversation = conversation;
  }

  async subagent(input: SubagentInput, context: ToolContext): Promise<ToolResult> {
    const { background, devices, each, role = 'explore', name, ...work } = input;
    if (devices && each) throw new Error('Give devices or each, not both.');
    const boards = devices && (await selectDevices(devices.join() === 'all' ? { all: true } : { devices }));
    const shares = boards?.map((device) => ({ device })) ??
      each?.map((item) => ({ task: `${work.task}\n\nYour item: ${item}` })) ?? [{}];
    const stem =
      name ??
      this.#team
        .roleOf({ role })
        .name.replaceAll(/[^\p{L}\p{N}_.-]+/gu, '-')
        .slice(0, 32);
    const members = shares.map((share) => memberOf({ ...work, ...share, role, name: stem }));
    await this.#authorize(members, context);
    // Calls run in parallel, so there is no await between choosing the names and taking them.
    const lanes = this.#team.create(
      name !== undefined && members.length === 1 ? members : this.#named(members),
    );
    if (background) return resultOf(lanes, REPORTS_FOLLOW);
    return this.wait({ names: lanes.map((lane) => lane.name) }, context);
  }

  async create(inputs: MemberInput[], context: ToolContext): Promise<ToolResult> {
    const members = inputs.map(memberOf);
    for (const member of members) {
      if (member.device !== undefined) [member.device] = await selectDevices({ device: member.device });
    }
    await this.#authorize(members, context);
    return resultOf(this.#team.create(members), REPORTS_FOLLOW);
  }

  async assign(input: AssignmentInput, context: ToolContext): Promise<ToolResult> {
    const member = this.#team.reassigned(memberOf(input));
    await this.#authorize([member], context);
    return resultOf(this.#team.create([member]), REPORTS_FOLLOW);
  }

  async message({ to, text }: { to: string; text: string }, context: ToolContext): Promise<ToolResult> {
    await sendMessage(context, to, text);
    return { text: `Sent. ${to} gets it before its next step.`, summary: shorten(text, 200) };
  }

  async wait({ names, timeout }: WaitInput, { run, signal }: ToolContext): Promise<ToolResult> {
    const isForMail = !names && openLanes(run.entries).length === 0;
    const deadline = performance.now() + 1000 * (timeout ?? (isForMail ? MAIL_WAIT_SECONDS : Infinity));
    const hasMail = (): boolean => waitingMail(run).length > 0 || this.#conversation.hasQueued;
    const until = (): boolean => hasMail() || performance.now() >= deadline;
    if (!isForMail) return resultOf(await this.#team.wait(names, { signal, until }), REPORTS_FOLLOW);
    while (!until()) await sleep(POLL_MS, undefined, { signal });
    return { text: hasMail() ? 'A message has arrived.' : 'No lane is at work, and no message came.' };
  }

  status(): ToolResult {
    const { run } = this.#conversation;
    const lanes = rowsOf(treeOf(run.workspace, run.entries)).map((row) => row.join('  '));
    const peers = ancestorsOf(run).length > 0 ? [] : listPeers().filter(({ id }) => id !== run.id);
    // The goals of other workspaces are not shown to this model.
    const lines = peers.map(({ id, workspace, record }) =>
      workspace === run.workspace
        ? `Peer ${id}: ${JSON.stringify(shorten(record.goal, 200))}`
        : `Peer ${id}, in ${workspace}`,
    );
    const summary = `${plural(lanes.length, 'lane')}, ${plural(peers.length, 'peer')}`;
    return { text: [summary, ...lanes, ...lines].join('\n'), summary };
  }

  async cancel(names: string[] | undefined): Promise<ToolResult> {
    const stopped = await this.#team.cancel(names);
    const text = `Stopped: ${stopped.map(({ name }) => name).join(', ') || 'none was at work'}.`;
    return { text, summary: text };
  }

  #named(members: Member[]): Member[] {
    const taken = new Set<string>();
    return members.map((member) => {
      const stem = member.device === undefined ? member.name : `${member.name}-${member.device}`;
      for (let count = 1; ; count++) {
        const name = count === 1 && member.device !== undefined ? stem : `${stem}-${count}`;
        if (taken.has(name) || laneNamed(this.#team.lanes, name)) continue;
        taken.add(name);
        return { ...member, name };
      }
    });
  }

  /** An acceptance is a command that the model wrote, so both it and the lane must be allowed to run it. */
  async #authorize(members: Member[], context: ToolContext): Promise<void> {
    const asked = new Set<string>();
    for (const member of members) {
      const { accept, author } = member;
      if (accept === undefined || author !== 'model') continue;
      const effect = await execEffect(accept, context);
      const grant = grantOf(this.#conversation.policy, this.#team.roleOf(member));
      const { action, reason } = decide(grant, 'exec', [effect]);
      if (action === 'deny') throw new Error(`Refused as an acceptance: ${reason} Nothing was started.`);
      if (!asked.has(accept)) await context.authorize(effect);
      asked.add(accept);
    }
  }
}
