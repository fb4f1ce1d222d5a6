// Runs cases side by side, on set-ups that are too slow to start afresh for each.
interface Lanes<Plan, Setup, Result> {
  lanes: number;
  start: () => Promise<Setup>;
  run: (setup: Setup, plan: Plan) => Promise<Result>;
  onResult: (result: Result) => void;
}

/** Each lane takes the next plan when it is free. A set-up that a case may have spoilt is replaced. */
export async function runInLanes<
  Plan,
  Setup extends { stop(): Promise<unknown> },
  Result extends { problems: string[] },
>(plans: Plan[], { lanes, start, run, onResult }: Lanes<Plan, Setup, Result>): Promise<void> {
  const waiting = [...plans];
  async function lane(): Promise<void> {
    let setup: Setup | undefined;
    for (let plan; (plan = waiting.shift());) {
      const result = await run((setup ??= await start()), plan);
      onResult(result);
      if (result.problems.length === 0) continue;
      await setup.stop();
      setup = undefined;
    }
    await setup?.stop();
  }
  await Promise.all(Array.from({ length: lanes }, lane));
}
