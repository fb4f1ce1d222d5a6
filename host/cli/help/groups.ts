// The commands that only hold others: `moss device` holds the files of commands/device/.

export interface CommandGroup {
  description: string;
  /** The subcommand that runs when none is named. */
  defaultCommand?: string;
  examples?: string;
}

export const GROUPS: Record<string, CommandGroup> = {
  config: {
    description: 'Show the settings in force and where each comes from, or change them.',
    defaultCommand: 'show',
  },
  daemon: { description: 'List and stop the runs that were started with --detach.', defaultCommand: 'list' },
  device: { description: 'Register boards, and run, deploy and watch things on them.' },
  evolve: {
    description: 'Improve this repository item by item, with each commit tested and reviewed.',
    defaultCommand: 'run',
  },
  mcp: {
    description: "Give the model other programs' tools, or give other agents moss's boards and checks.",
    defaultCommand: 'list',
  },
  memory: { description: 'List, search, merge and remove what moss remembers.', defaultCommand: 'list' },
  permissions: {
    description: 'Show, test and change what the model may do without asking.',
    defaultCommand: 'list',
  },
  plugin: { description: 'Check, install, list and remove plugins.', defaultCommand: 'list' },
  review: {
    description: 'Have a fresh, read-only model judge a diff, and check later that it did.',
    defaultCommand: 'run',
  },
  runs: {
    description: "List, show, export and verify this workspace's runs. None of it needs a model.",
    defaultCommand: 'list',
  },
  sessions: {
    description: 'List, search, carry and rewind saved conversations.',
    defaultCommand: 'list',
    examples: `
Examples:
  moss sessions search camera driver
  moss --resume ID "go on"
  moss sessions rewind            take back the last prompt, files and all
  moss sessions rewind --undo`,
  },
  skill: { description: 'List and show skills and slash commands.', defaultCommand: 'list' },
  task: { description: 'Follow and resume goals, loops, workflows and checks.', defaultCommand: 'status' },
};
