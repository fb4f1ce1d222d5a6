export type CheckEvent = { type: 'measurement_started'; device: string };

export type CheckLiveEvent = { type: 'measuring'; device: string };
