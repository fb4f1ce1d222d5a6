import type { Skill } from './plugin.ts';

export const BUILT_IN_SKILLS: Skill[] = [
  {
    name: 'map-codebase',
    description: 'Learn how an unfamiliar project is laid out, built and run',
    argumentHint: '[area]',
    body: `Map this project for an engineer who is new to it. Change nothing.

1. Read the README, the build files and the CI configuration. They name the real entry points.
2. List the top two levels of folders. Skip vendored and generated code.
3. Follow one path from input to output: a request, a command, or a frame from the camera to the result. In a ROS project, read the launch files, and note each node with its topics and parameters.
4. Find how it is built, tested and deployed, and which parts run only on the board.

Answer in one page: what it is for; a table of the main folders; the path that you followed, with file:line; the commands; and what would surprise a newcomer. Mark each thing that you inferred and did not read.`,
  },
  {
    name: 'plan-change',
    description: 'Plan a change of several steps before making it',
    argumentHint: '[what to change]',
    body: `Plan the change. Do not make it yet.

1. Say in one sentence what will be true afterwards, and name the command or the measurement that would show it. If there is none, the first step is to write one that fails today.
2. Read the code that would change, its callers and its tests. Look for something in the project that already does part of the work.
3. Where there is a real choice, give the options in a line each, and pick one.
4. List small steps in order. Each names its files and its check, and leaves the project working.
5. List what could go wrong, what cannot be undone, and what can be checked only on a board.

Ask only the questions whose answers would change the plan.`,
  },
  {
    name: 'review-change',
    description: 'Review a diff for faults',
    argumentHint: '[commit, branch or path]',
    body: `Review the change. Unless one is named, it is \`git diff HEAD\` and the untracked files. Change nothing.

Read each changed function whole, with its callers. Look, in this order, for:

1. Wrong results: limits, units, empty input, overflow, errors that are swallowed.
2. Weakened checks: a test that was removed, skipped or loosened, or code that treats the test's input specially.
3. Lost data and leaks: writes that are not atomic, secrets in logs, outside text in a command.
4. On a board: blocking or allocation in the frame loop, queues without a bound, buffers that are not released, races between callbacks, wall-clock time used for intervals.

Before you report a fault, find the input that triggers it, and run it if you can. Report the worst first, each with file:line, the trigger and the smallest mend. Leave out matters of taste. If you found nothing, say so, and say what you did not check.`,
  },
  {
    name: 'tune-pipeline',
    description: 'Raise the frame rate or cut the latency of a pipeline on a board',
    argumentHint: '[target, such as 30 FPS]',
    body: `Tune the pipeline by measurement. Figures from the host say nothing about the board.

1. Measure it as it is, on the board, with device_measure or the project's check file, unless moss has just done so. Allow a warm-up, and run long enough for the board to heat. Note fps, latency p99, cpu, the accelerator's load, temp and throttled.
2. Find the slowest stage. device_measure with profile set names the functions; where it cannot, time the stages one by one.
   - The rate falls as the board heats: it is throttling. Make the same work cheaper, or tell the user that it needs cooling.
   - One core is full and the accelerator is idle: look at resizing, colour conversion, copies and per-pixel Python.
   - The accelerator is full: look at the model's size, its input size, and operators that fall back to the CPU.
   - Nothing is busy: stages wait for one another, or the camera's mode or exposure sets the rate.
   - The rate is right and latency grows: a queue is filling. Speed up the stage that reads it, and bound it.
3. Change one thing, measure again in the same way, and undo what did not help.
4. Never reach the target by counting frames that were not processed, or by loosening a criterion. Ask before you drop frames, trade accuracy or resolution for speed, or change the board's clocks.

Report the figures before and after, and what each change gave. If the target is out of reach, say what limits it.`,
  },
];
