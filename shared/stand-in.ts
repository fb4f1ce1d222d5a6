// The words with which a board refuses to measure beside an app that could stand in for the workload.
const WHY = "could be taken for this build's.";

const stop = (app: string): string => `moss device stop ID ${app}`;

export const standInReason = (app: string): string =>
  `The app ${app} is running with a command of this check, so its figures ${WHY} Stop it first: ${stop(app)}`;

export function overheardReason(probe: string, metric: string, apps: string[]): string {
  return (
    `The probe${probe && ` ${probe}`} gives ${metric} without the workload, so the figures of the running app ${apps.join(' or ')} ${WHY} ` +
    `If it is meant to, as a power meter is, give it "ambient: true". If it reads an old file, have the probe remove what it has read. ` +
    `Otherwise stop the app first: ${apps.map(stop).join('; ')}`
  );
}

export const isStandInReason = (reason: string): boolean =>
  /^The (app|probe) /.test(reason) && reason.includes(WHY);
