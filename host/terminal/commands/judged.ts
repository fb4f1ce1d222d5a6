// Their code brings SSH and gRPC with it, so it loads when one of them is typed.
import { recentRuns } from '../../app/runs/recent.ts';
import type { SlashCommand } from '../session.ts';

export const goal: SlashCommand = {
  name: 'goal',
  usage: 'INTENT [--accept "COMMAND"] [--check FILE] [--device ID] | resume [ID]',
  summary: 'Work until a command or a board says it is done',
  values: ({ workspace }, before) => (before.join() === 'resume' ? recentRuns(workspace, 'goals') : []),
  run: async (...typed) => (await import('./goal.ts')).runGoal(...typed),
};

export const check: SlashCommand = {
  name: 'check',
  usage: 'FILE [--device ID | --devices a,b | --label k=v | --all] [any flag of moss check]',
  summary: 'Deploy, measure on a board, and judge',
  run: async (...typed) => (await import('./check.ts')).runCheck(...typed),
};

export const ship: SlashCommand = {
  name: 'ship',
  usage: '[RUN] [--device ID | --devices a,b | --label k=v | --all] [any flag of moss ship]',
  summary: 'Run the build that passed as a service, or go back',
  run: async (...typed) => (await import('./ship.ts')).runShip(...typed),
};

export const review: SlashCommand = {
  name: 'review',
  usage: '[FOCUS] [--commit SHA | --base REF | --staged] | check',
  summary: 'Have a fresh, read-only model judge the diff',
  run: async (...typed) => (await import('./review.ts')).runReview(...typed),
};

export const developer: SlashCommand = {
  name: 'developer',
  aliases: ['evolve'],
  usage: '[--accept "COMMAND"] [--setup "COMMAND"] | list | add "TASK" | drop ID | retry ID',
  summary: "Build, review and commit the backlog's next item",
  run: async (...typed) => (await import('./developer.ts')).runDeveloper(...typed),
};
