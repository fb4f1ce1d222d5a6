export type Phase =
  | 'planning'
  | 'executing'
  | 'verifying'
  | 'diagnosing'
  | 'repairing'
  | 'accepted'
  | 'failed'
  | 'blocked';

export type TaskEvent = { type: 'phase'; phase: Phase };
