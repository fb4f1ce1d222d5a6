// The words for every event. The switch has no default, so a new event does not compile until it is described.
import { plural } from '../../shared/text.ts';
import type { Entry, LiveEvent } from '../ledger/events.ts';
import { describeClause, nameOfAttempt, type Phase } from '../ledger/events/goal.ts';
import type { Style } from './colour.ts';
import { DOT, oneLine } from './line.ts';
import { describeShipped } from './shipped.ts';

export type Styled = [text: string, style: Style];

/** A titled part of a report or a replay. `isDetail` marks long text, such as a tool's output. */
export interface Section {
  title: string;
  text: string;
  isDetail?: boolean;
}

/** An event's text for each place that shows it. A place with no text here says nothing of the event. */
export interface Description {
  /** In a run's timeline. */
  line?: string;
  /** On stderr, while a chat or a goal runs. */
  note?: Styled;
  /** On stderr, only while a goal runs. */
  goalNote?: Styled;
  /** On stderr, while a run with child runs goes on. */
  treeNote?: Styled;
  /** In the terminal's transcript. */
  screen?: Styled;
  section?: Section;
}

const PHASE_TITLES: Partial<Record<Phase, string>> = {
  planning: 'Planning',
  executing: 'Executing',
  verifying: 'Verifying',
  repairing: 'Repairing',
  improving: 'Improving',
};

const listed = (title: string, lines: string[]): string => [title, ...lines].join('\n  ');
const inTimelineAndTree = (line: string, style: Style = 'dim'): Description => ({
  line,
  treeNote: [line, style],
});

export function describe(event: Entry | LiveEvent): Description {
  switch (event.type) {
    case 'run_started':
      return { line: `started ${event.kind}: ${event.goal}` };
    case 'run_resumed':
      return { line: 'resumed' };
    case 'run_ended':
      return { line: `ended: ${event.status}` };
    case 'notice': {
      const { text } = event;
      const note: Styled = [text, 'yellow'];
      return { ...inTimelineAndTree(text, 'reset'), note, screen: note, section: { title: 'Note', text } };
    }
    case 'gate':
      return {
        ...inTimelineAndTree(`gate ${event.kind}: ${event.reason}`, 'yellow'),
        screen: [event.reason, 'yellow'],
        section: { title: `Gate ${event.gate}: ${event.kind}`, text: event.reason },
      };
    case 'attempt_judged': {
      const [verdict, hasPassed] = [event.verdict.toUpperCase(), event.verdict === 'pass'];
      return {
        ...inTimelineAndTree(`judged ${verdict}: ${event.reason}`, hasPassed ? 'reset' : 'yellow'),
        goalNote: hasPassed ? undefined : [`✗ ${oneLine(event.reason, 500)}`, 'yellow'],
        section: { title: `Judged: ${verdict}`, text: event.reason },
      };
    }
    case 'round_started':
      if (!event.step) return {};
      return event.step.of === 'untouched'
        ? { line: 'baseline', goalNote: ['▸ Measuring the untouched build', 'bold'] }
        : inTimelineAndTree(event.step.label);
    case 'shard_planned':
      return { line: `shard ${event.index}/${event.count}` };
    case 'shards_merged': {
      const runs = event.shards.map(
        ({ index, count, runId, verdict, use }) =>
          `${index}/${count}: run ${runId}, ${verdict?.toUpperCase() ?? 'no verdict'}, ${use}`,
      );
      const text = [...runs, ...event.problems].join('\n');
      return { line: `merged from ${event.count} shards`, section: { title: 'Shards', text } };
    }
    case 'shipment_planned': {
      const { name, digest, source, devices } = event;
      const text = `Shipping ${name}, build ${digest.slice(0, 12)} of run ${source}, to ${devices.join(', ')}.`;
      return { line: text, screen: [text, 'dim'], section: { title: 'Shipment', text } };
    }
    case 'trial_settled': {
      const { device, isKept, release, reason } = event;
      const text = `${device}: ${describeShipped({ state: isKept ? 'shipped' : 'taken_back', release })}`;
      const section = { title: text, text: reason };
      return { line: text, screen: [text, isKept ? 'dim' : 'yellow'], section };
    }
    case 'shipment_judged':
      return {};
    case 'measurement_started':
      return inTimelineAndTree(`measuring on ${event.device}`);
    case 'measurement_judged':
      return inTimelineAndTree(`${event.device}: ${event.verdict}`);
    case 'measurement_failed':
      return inTimelineAndTree(`${event.device}: ${event.reason}`);
    case 'user_message':
      return { section: { title: event.from === 'user' ? 'User' : 'moss', text: event.text } };
    case 'turn': {
      const { text, toolCalls } = event.message;
      if (text.trim() === '') return { line: `model: ${plural(toolCalls.length, 'call')}` };
      return { ...inTimelineAndTree(`model: ${text.trim()}`), section: { title: 'Model', text } };
    }
    case 'tool_started':
      return inTimelineAndTree(`${event.name}: ${event.actions.join(', ')}`.replace(/: $/, ''));
    case 'tool_finished':
      return {
        ...(event.isError && inTimelineAndTree(`${event.name} failed: ${event.summary ?? event.text}`)),
        section: { title: event.name, text: event.diff ?? event.text, isDetail: true },
      };
    case 'permission_decided': {
      const line = `${event.allowed ? 'allowed' : 'refused'} by ${event.by}: ${event.actions.join(', ')}`;
      if (event.by !== 'auto') return inTimelineAndTree(line);
      const note: Styled = [`Auto allowed: ${event.reason}`, 'dim'];
      return { ...inTimelineAndTree(`${line} (${event.reason})`), note, screen: note };
    }
    case 'compacted': {
      const note: Styled = ['Summarised the earlier messages to make room.', 'dim'];
      const section = { title: 'Summarised the conversation', text: event.text, isDetail: true };
      return { ...inTimelineAndTree('compacted'), note, screen: note, section };
    }
    case 'rewound':
      return {
        ...inTimelineAndTree('rewound'),
        section: { title: 'Rewound', text: 'The conversation went back to an earlier point.' },
      };
    case 'attempt_weighed': {
      const title = `Attempt ${event.attempt} is ${event.isKept ? 'kept' : 'not kept'}`;
      const note: Styled = [`${title}: ${oneLine(event.reason, 300)}`, event.isKept ? 'green' : 'yellow'];
      return { line: note[0], goalNote: note, screen: note, section: { title, text: event.reason } };
    }
    case 'attempt_skipped': {
      const note: Styled = ['The model changed no file, so nothing was measured.', 'dim'];
      return { line: note[0], goalNote: note, screen: note };
    }
    case 'search_ended':
      return {
        line: event.reason,
        goalNote: [oneLine(event.reason, 500), 'dim'],
        screen: [event.reason, 'dim'],
      };
    case 'files_restored': {
      const text = `Put back ${nameOfAttempt(event.attempt)}: ${plural(event.paths.length, 'file')}`;
      return {
        line: text,
        goalNote: [text, 'dim'],
        screen: [text, 'dim'],
        section: { title: 'Restored', text },
      };
    }
    case 'sealed':
      return {
        line: `sealed ${event.summary.join('; ')}`,
        goalNote: [listed('Sealed', event.summary), 'dim'],
        screen: [`Sealed: ${event.summary.join('; ')}`, 'dim'],
        section: { title: 'Sealed', text: event.summary.join('\n'), isDetail: true },
      };
    case 'phase': {
      const title = PHASE_TITLES[event.phase];
      return { line: event.phase, goalNote: title === undefined ? undefined : [`▸ ${title}`, 'bold'] };
    }
    case 'contract_defined':
      return {
        ...inTimelineAndTree(`contract: ${event.clauses.map(({ metric }) => metric).join(', ')}`),
        goalNote: [listed("The model's contract", event.clauses.map(describeClause)), 'reset'],
      };
    case 'change_reviewed':
      return {
        ...inTimelineAndTree(`review: ${event.result}`),
        section: { title: `Review: ${event.result}`, text: event.reason },
      };
    case 'evidence_recorded':
      return inTimelineAndTree(`evidence for ${event.metric}: ${event.verdict}`);
    case 'command_judged':
      return {
        section: {
          title: `Acceptance: ${event.command}`,
          text: event.output || '(no output)',
          isDetail: true,
        },
      };
    case 'step_changed': {
      const { id, state, reason } = event.step;
      return inTimelineAndTree(`step ${id} ${state}: ${reason}`.replace(/: $/, ''), 'bold');
    }
    case 'lane_assigned': {
      const { name, role, task } = event;
      return {
        ...inTimelineAndTree(`lane ${name} (${role}): ${task}`),
        note: [`→ lane ${name} (${role}): ${oneLine(task, 100)}`, 'dim'],
        screen: [`→ ${[name, role, oneLine(task, 80)].join(DOT)}`, 'dim'],
      };
    }
    case 'lane_ended': {
      const { name, state, reason } = event;
      const style = state === 'verified' || state === 'reported' ? 'dim' : 'yellow';
      return {
        ...inTimelineAndTree(`lane ${name} ${state}: ${reason}`),
        note: [`← lane ${name} ${state}: ${oneLine(reason, 1000)}`, style],
        screen: [`← ${[name, state, reason].join(DOT)}`, style],
      };
    }
    // Bookkeeping, and live state that each screen draws in its own way.
    case 'approval_requested':
    case 'check_planned':
    case 'changes_listed':
    case 'checkpoint':
    case 'checks_found':
    case 'child_activity':
    case 'child_enrolled':
    case 'comparison_judged':
    case 'conversation_opened':
    case 'evidence_handed':
    case 'goal_set':
    case 'left_running':
    case 'limits_set':
    case 'measurement_abandoned':
    case 'measurement_prepared':
    case 'measuring':
    case 'output':
    case 'plan_judged':
    case 'plan_set':
    case 'power_cycled':
    case 'progress':
    case 'provider_judged':
    case 'question_asked':
    case 'reasoning_delta':
    case 'reply_restarted':
    case 'round_detached':
    case 'search_undone':
    case 'spent':
    case 'text_delta':
      return {};
  }
  // Only a log from a later release can hold any other event.
  event satisfies never;
  return {};
}
