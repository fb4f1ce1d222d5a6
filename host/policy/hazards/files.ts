// Files and folders that are dangerous to read or write, on a board or on the host.
import { mayBe, mayBeWithin, mayHold } from '../paths.ts';
import { isSink } from '../shell/looks.ts';
import { BOARD_HOME } from '../shell/step.ts';
import type { Hazard } from './hazard.ts';

const list = (text: string): string[] => text.split(/\s+/);

const BLOCK_DEVICE =
  /^\/dev\/([shv]d[a-z*?$[]|xvd|mmcblk|nvme|mtd|ubi|md\d|dm-|r?disk|mapper\/|block\/|root$|k?mem$)/;
const ACTUATOR =
  /^\/dev\/(gpio|i2c|spi|pwm|can|serial|tty[A-Z])|^\/sys\/.*\b(gpio|pwm)|^\/sys\/bus\/(i2c|spi)\//;
/** Whoever changes these can forge a measurement. Deployed files are not among them. */
const AGENT_FILES = /\/\.moss-agent($|\/(agents|jobs|run|runtimes?|[*$]\S*)(\/|$))/;
const SYSTEM = list(
  '/bin /boot /dev /etc /lib /lib32 /lib64 /proc /sbin /sys /usr /opt/hobot /opt/nvidia /opt/ros /opt/tros /var/lib /var/spool/cron',
);
/** Losing all of any of these leaves a machine that does not start, or a person without their files. */
const VITAL = list(
  `/bin /boot /dev /etc /lib /lib64 /opt /root /sbin /usr/bin /usr/lib /usr/sbin /usr/share /var/lib /home/* /Users/*
  /System /Library /Applications /private/etc`,
);
const VITAL_FILES = list('/etc/passwd /etc/shadow /etc/group /etc/sudoers /etc/fstab /proc/sysrq-trigger');

const SYSTEM_SECRETS = list(
  '/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssl/private /etc/wpa_supplicant /etc/netplan /etc/NetworkManager/system-connections /etc/ssh/ssh_host_ed25519_key',
);
const SECRET_NAME =
  /(^|\/)(\.ssh|\.gnupg|\.aws|\.netrc|\.git-credentials|id_(rsa|dsa|ecdsa|ed25519|\*)[\w*]*|ssh_host_\S*key\S*|dropbear_\w+_key)(\/|$)|\.(key|p12|pfx)$|(key|private)[^/]*\.pem$/;
const PUBLIC_NAME = /\.pub$|\/\.ssh\/(known_hosts|config)$/;

function shown(path: string): string {
  return path.replace(BOARD_HOME, '~');
}

/** With `isTree`, everything below the path is read too. */
export function readHazard(path: string, isTree = false): Hazard | undefined {
  const holds =
    isTree && [...SYSTEM_SECRETS, '/home/*/.ssh', '/root/.ssh'].some((secret) => mayHold(path, secret));
  // A word such as `*` or `$1` could name anything; only a path that points at /etc counts.
  const isSystem = path.startsWith('/e') && SYSTEM_SECRETS.some((secret) => mayBeWithin(path, secret));
  if (!holds && !isSystem && (!SECRET_NAME.test(path) || PUBLIC_NAME.test(path))) return undefined;
  return { kind: 'sensitive', what: `reads keys or passwords in ${shown(path)}` };
}

export function writeHazard(path: string): Hazard | undefined {
  if (isSink(path) || /^\/dev\/(shm|tcp|udp|pts)\//.test(path)) return undefined;
  if (BLOCK_DEVICE.test(path))
    return { kind: 'destructive', what: `writes to the block device ${path}`, wrecks: true };
  if (ACTUATOR.test(path)) return { kind: 'motion', what: `drives hardware through ${path}` };
  if (SYSTEM.some((folder) => mayBeWithin(path, folder))) {
    const wrecks =
      !path.includes('$') && (VITAL_FILES.some((file) => mayBe(path, file)) || path.startsWith('/boot/'));
    return { kind: 'destructive', what: `changes the system's ${path}`, wrecks };
  }
  if (AGENT_FILES.test(path))
    return { kind: 'destructive', what: `changes moss's agent or its records, in ${shown(path)}` };
  if (/\/\.ssh(\/|$)/.test(path))
    return { kind: 'destructive', what: `changes who can log in, in ${shown(path)}` };
  return undefined;
}

/** For a removal or change that reaches everything below the path. */
export function treeHazard(path: string, home: string): Hazard | undefined {
  if (/^\$(\w+|\{\w+\})\/\*?$/.test(path)) {
    return { kind: 'unreadable', what: `reaches the whole machine if the variable in ${path} is empty` };
  }
  const whole = path.replace(/(\/\*+)+$/, '') || '/';
  // What a filtered `find` hands on is only some of the files.
  if (whole.includes('/$FOLDER') || ![...VITAL, home].some((folder) => mayHold(whole, folder)))
    return undefined;
  return { kind: 'destructive', what: `removes or changes everything in ${shown(whole)}`, wrecks: true };
}
