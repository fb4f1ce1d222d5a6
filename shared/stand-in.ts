// The words with which a board refuses to measure beside a service that could stand in for the workload.
const WHY = "was shipped with a command of this check, so its figures could be taken for this build's.";

export const standInReason = (service: string): string =>
  `The service ${service} ${WHY} Stop it first: moss device stop ID ${service}`;

export const isStandInReason = (reason: string): boolean =>
  reason.startsWith('The service ') && reason.includes(WHY);
