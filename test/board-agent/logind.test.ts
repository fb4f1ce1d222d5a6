import { expect } from 'chai';
import { logoutPolicy, logoutWarnings } from '../../board-agent/logind.ts';
import { scratch } from '../support/scratch.ts';

const SUNRISE = { name: 'sunrise', uid: 1000 };
const KILLS = { 'etc/systemd/logind.conf': '[Login]\nKillUserProcesses=yes\n' };

const systemd = (files = {}) =>
  scratch({ 'run/systemd/seats/seat0': '', 'opt/tros/setup.bash': '', ...files });

describe('what a logout does to jobs', () => {
  it('is nothing without logind, or for root', () => {
    expect(logoutWarnings(SUNRISE, scratch(KILLS))).to.deep.equal([]);
    expect(logoutWarnings({ name: 'root', uid: 0 }, systemd(KILLS))).to.deep.equal([]);
  });

  it('is told with its remedy: by default shared memory goes', () => {
    const [warning] = logoutWarnings(SUNRISE, systemd({ 'etc/systemd/logind.conf': '#RemoveIPC=no\n' }));
    expect(warning).to.include('RemoveIPC').and.include('sudo loginctl enable-linger sunrise');
    expect(warning).not.to.include('KillUserProcesses');
    expect(logoutWarnings(SUNRISE, systemd(KILLS))[0]).to.include('KillUserProcesses');
  });

  it('is not told where no ROS is installed, and never advises stopping the jobs', () => {
    expect(logoutWarnings(SUNRISE, scratch({ 'run/systemd/seats/seat0': '' }))).to.deep.equal([]);
    expect(logoutWarnings(SUNRISE, systemd(KILLS))[0]).not.to.include('device stop');
  });

  it('follows drop-ins and the lists of users', () => {
    const dropIn = (text) => systemd({ ...KILLS, 'etc/systemd/logind.conf.d/9.conf': text });
    expect(logoutWarnings(SUNRISE, dropIn('KillUserProcesses = no\r\nRemoveIPC=no\r\n'))).to.deep.equal([]);
    expect(logoutPolicy(SUNRISE, dropIn('KillExcludeUsers=root sunrise')).killsProcesses).to.equal(false);
    expect(logoutPolicy(SUNRISE, dropIn('KillOnlyUsers=guest')).killsProcesses).to.equal(false);
  });

  it("needs no warning once the user lingers, since the agent then moves under the user's manager", () => {
    const root = systemd({ ...KILLS, 'var/lib/systemd/linger/sunrise': '' });
    expect(logoutWarnings(SUNRISE, root)).to.deep.equal([]);
    expect(logoutPolicy(SUNRISE, root)).to.include({ killsProcesses: true, lingers: true });
  });
});
