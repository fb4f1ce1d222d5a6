// What a ROS launch says of a node that died. The launch itself goes on, or even exits with status 0.
import { type Emit, Mark, textIn } from './format.ts';

const DEATHS = [
  // ROS 2 prints `[ERROR] [planner-3]: process has died [pid …`, and ROS 1 `[planner-3] process has died [pid …`.
  /\[([^\s[\]]{1,256})\]:? process has died \[pid /,
  /\bERROR: cannot launch node of type \[([^\s[\]]{1,256})\]/,
  /\[launch_ros\.actions\.load_composable_nodes\]: Failed to load node '([^']{1,256})'/,
];
/** ROS 1 says this also of a node that finished its work. The next line tells which it was. */
const REQUIRED = /REQUIRED process \[([^\s[\]]{1,256})\] has died!/;
/** When a ROS 2 launch shuts down, it reports the nodes that it stops as dead. */
const STOPPED = /\]: sending signal 'SIGINT' to process\[([^\s[\]]{1,256})\]/;
const MOST_NODES = 1000;

export function readLaunch(emit: Emit): (line: string) => void {
  const stopped = new Set<string>();
  let required = '';
  return (line) => {
    if (!line.includes('process') && !line.includes('launch')) return;
    required = textIn(line, REQUIRED) ?? required;
    const signalled = textIn(line, STOPPED);
    if (signalled !== undefined && stopped.size < MOST_NODES) stopped.add(signalled);
    const dead = line.startsWith('process has died [pid ')
      ? required
      : DEATHS.map((pattern) => textIn(line, pattern)).find(Boolean);
    if (dead && !stopped.has(dead)) emit(Mark.died, 1, dead);
  };
}
