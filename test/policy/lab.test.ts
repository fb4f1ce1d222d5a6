import { expectAll } from '../support/policy.ts';

describe("the model's shell, in a shared lab", () => {
  const OPEN = { mode: 'full', trustDevice: true };

  it('asks in any mode before a reboot, a switch of power, or a change of a reservation', () => {
    expectAll(OPEN, 'ask', [
      'moss device power rdk cycle',
      'moss device power rdk set --on true',
      'moss device reboot rdk',
      'moss device release rdk',
      'moss device reserve --label=model=x5',
      'moss -C /tmp device reboot rdk',
      'cd app && timeout 60 /usr/local/bin/moss device reboot rdk',
      'sh -c "moss device power rdk off"',
      'npx -y moss-edge@latest device reboot rdk',
      'node dist/moss.js device release rdk',
      'node dist/moss.js device add rdk host --power-cycle true',
      `python3 -c 'import subprocess; subprocess.run(["moss", "device", "reboot", "rdk"])'`,
      'moss device "$(cat verb)" rdk',
      'echo reboot rdk | xargs moss device',
      'ssh desk moss device power rdk off',
      'MOSS_PERSON=ada moss check c.yaml',
      'export MOSS_PERSON=ada',
      'labgrid-client -p rdk power cycle',
    ]);
  });

  it("never overrides somebody else's reservation", () => {
    const deeds = ['release rdk', 'reserve rdk', 'reboot rdk', 'power rdk cycle'];
    expectAll(
      OPEN,
      'deny',
      deeds.map((deed) => `moss device ${deed} --force`),
    );
  });

  it('may look', () => {
    expectAll(OPEN, 'allow', [
      'moss device reserve --json',
      'moss device power --help',
      'moss device fleet info',
      'grep -r "moss device reboot" docs',
      'labgrid-client -p rdk power get',
    ]);
  });
});
