// A team's members, and the validation that the whole team must pass before any member starts.
import { refuse } from '../../shared/error.ts';
import { didYouMean } from '../../shared/spelling.ts';
import { validateGoal, type Budget } from '../goal/goal.ts';
import { hasEndedWell, laneNamed, type Lane } from './roster.ts';

const MOST_MEMBERS = 16;
const MOST_LANES = 200;
const NAME = /^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,63}$/u;
const TAKEN = ['parent', 'observer'];

export interface Member {
  name: string;
  task: string;
  /** explore, plan, verify, full, or an agent file's name. Default: full. */
  role?: string;
  /** The members that must end well first. It gets their reports and their merged files. */
  after?: string[];
  /** A command that must exit 0 in its copy of the workspace. Without an acceptance it only reports. */
  accept?: string;
  /** A check file, by its path in the workspace, measured on `device`. */
  check?: string;
  /** Set where a model wrote `accept`. */
  author?: 'model';
  device?: string;
  budget?: Partial<Budget>;
}

function refuseStart(message: string): never {
  refuse(`${message} Nothing was started.`);
}

const keyOf = (name: string): string => name.trim().toLowerCase();

function validateMember({ name, task, accept, check, device }: Member, lanes: Lane[]): void {
  if (!NAME.test(name) || TAKEN.includes(keyOf(name)))
    refuseStart(
      `"${name}" cannot name a lane: use up to 64 letters, digits, dots and dashes, and not ${TAKEN.join(' or ')}.`,
    );
  const earlier = laneNamed(lanes, name);
  if (earlier && !earlier.end)
    refuseStart(`${earlier.name} is still at work. Wait for it, or send it a message.`);
  if (check !== undefined && device === undefined)
    refuseStart(`${name} has a check, and no device to run it on.`);
  validateGoal({ intent: task, accept });
}

/** The members, each after those that it depends on. `lanes` are those that the run has already. */
export function orderMembers(members: Member[], lanes: Lane[]): Member[] {
  const open = lanes.filter(({ end }) => !end).length;
  if (members.length === 0) refuseStart('A team needs a member.');
  if (open + members.length > MOST_MEMBERS)
    refuseStart(
      `At most ${MOST_MEMBERS} lanes may be open at once, and this would make ${open + members.length}.`,
    );
  if (lanes.length + members.length > MOST_LANES)
    refuseStart(`A run has at most ${MOST_LANES} lanes in all.`);
  const byName = new Map<string, Member>();
  for (const member of members) {
    validateMember(member, lanes);
    if (byName.has(keyOf(member.name))) refuseStart(`Two members are called ${member.name}.`);
    byName.set(keyOf(member.name), member);
  }

  const ordered = new Set<Member>();
  function place(member: Member, waiting: Member[]): void {
    if (ordered.has(member)) return;
    const path = [...waiting, member];
    if (waiting.includes(member))
      refuseStart(`These wait for each other: ${path.map(({ name }) => name).join(' → ')}.`);
    for (const name of member.after ?? []) {
      const [fellow, earlier] = [byName.get(keyOf(name)), laneNamed(lanes, name)];
      if (fellow) place(fellow, path);
      else if (!earlier)
        refuseStart(
          `${member.name} waits for "${name}", who is no member.${didYouMean(name, byName.keys())}`,
        );
      else if (earlier.end && !hasEndedWell(earlier))
        refuseStart(`${member.name} waits for ${name}, which ended ${earlier.end.state}.`);
    }
    ordered.add(member);
  }
  for (const member of members) place(member, []);
  return [...ordered];
}
