import { plural } from '../../shared/text.ts';
import type { Entry } from '../ledger/events.ts';

/** One line for what an entry means to somebody who follows the run. Undefined for bookkeeping. */
export function describeEntry(entry: Entry): string | undefined {
  switch (entry.type) {
    case 'run_started':
      return `started ${entry.kind}: ${entry.goal}`;
    case 'run_resumed':
      return 'resumed';
    case 'sealed':
      return `sealed ${entry.summary.join('; ')}`;
    case 'phase':
      return entry.phase;
    case 'turn':
      return `model: ${entry.message.text.trim() || plural(entry.message.toolCalls.length, 'call')}`;
    case 'tool_started':
      return `${entry.name}: ${entry.actions.join(', ')}`.replace(/: $/, '');
    case 'tool_finished':
      return entry.isError ? `${entry.name} failed: ${entry.summary ?? entry.text}` : undefined;
    case 'permission_decided':
      return `${entry.allowed ? 'allowed' : 'refused'} by ${entry.by}: ${entry.actions.join(', ')}`;
    case 'contract_defined':
      return `contract: ${entry.clauses.map(({ metric }) => metric).join(', ')}`;
    case 'evidence_recorded':
      return `evidence for ${entry.metric}: ${entry.verdict}`;
    case 'measurement_started':
      return `measuring on ${entry.device}`;
    case 'measurement_judged':
      return `${entry.device}: ${entry.verdict}`;
    case 'measurement_failed':
      return `${entry.device}: ${entry.reason}`;
    case 'attempt_judged':
      return `judged ${entry.verdict.toUpperCase()}: ${entry.reason}`;
    case 'gate':
      return `gate ${entry.kind}: ${entry.reason}`;
    case 'step_changed':
      return `step ${entry.step.id} ${entry.step.state}: ${entry.step.reason}`.replace(/: $/, '');
    case 'lane_assigned':
      return `lane ${entry.name} (${entry.role}): ${entry.task}`;
    case 'lane_ended':
      return `lane ${entry.name} ${entry.state}: ${entry.reason}`;
    case 'notice':
      return entry.text;
    case 'compacted':
    case 'rewound':
      return entry.type;
    case 'run_ended':
      return `ended: ${entry.status}`;
    default:
      return undefined;
  }
}
