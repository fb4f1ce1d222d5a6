export type HazardKind = 'destructive' | 'sensitive' | 'motion' | 'unreadable';

export interface Hazard {
  kind: HazardKind;
  /** Completes "it ...": `restarts or powers off the machine`. */
  what: string;
  /** So bad that it is never done to the host, whoever agrees. */
  wrecks?: boolean;
}
