// The words with which a board refuses to measure beside an app that could stand in for the workload.
const WHY = "is running with a command of this check, so its figures could be taken for this build's.";

export const standInReason = (app: string): string =>
  `The app ${app} ${WHY} Stop it first: moss device stop ID ${app}`;

export const isStandInReason = (reason: string): boolean =>
  reason.startsWith('The app ') && reason.includes(WHY);
