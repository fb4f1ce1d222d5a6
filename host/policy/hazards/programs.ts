// Programs that are dangerous on a board, as data: a name, and what its arguments must look like.
import type { Hazard } from './hazard.ts';

/** Both patterns are tried on text: the whole program name, and the arguments joined by spaces. */
type Entry = [program: RegExp, args?: RegExp];

const named = (names: string): RegExp => new RegExp(`^(${names.trim().split(/\s+/).join('|')})$`);
const word = (words: string): RegExp => new RegExp(`(^| )(${words.split(' ').join('|')})( |$)`);
const not = (pattern: RegExp): RegExp => new RegExp(`^(?!.*(?:${pattern.source}))`, 's');
const both = (a: RegExp, b: RegExp): RegExp => new RegExp(`^(?=.*(?:${a.source}))(?=.*(?:${b.source}))`, 's');

const STOPS = word('stop disable mask kill restart try-restart reload force-reload down remove');
const SSH = word(String.raw`(open)?sshd?(-server)?(\.\w+|\*)? dropbear(\.\w+)?`);
const NETWORK = word(
  String.raw`(networking|network|NetworkManager|network-manager|systemd-networkd|wpa_supplicant|dhcpcd|dhclient|connman)(\.\w+)?`,
);
const SERVICE_TOOLS = named('systemctl service rc-service update-rc.d invoke-rc.d');
const KILLERS = named('pkill killall');
const DISK_TOOLS = named(
  String.raw`mkfs(\.\w+)? mke2fs mkswap mkdosfs newfs\w* wipefs blkdiscard [scg]?fdisk s?gdisk parted`,
);
const LISTS = word('-l --list print -p');
/** Topics, services and actions that move something, or a name that is not known yet. */
const MOVES =
  /cmd|vel|twist|joint|traject|servo|motor|gripper|wheel|drive|steer|thrust|goal|nav|move|arm|takeoff|setpoint|actuat|\$/i;

const TABLE: [Hazard, Entry[]][] = [
  [
    { kind: 'destructive', what: 'restarts or powers off the machine', wrecks: true },
    [
      [named('reboot shutdown poweroff halt kexec rtcwake pm-suspend pm-hibernate')],
      [named('init telinit'), /^[016sS]$/],
      [
        named('systemctl loginctl'),
        word(
          String.raw`((soft-)?reboot|poweroff|halt|kexec|suspend|hibernate|rescue|emergency|isolate)(\.target)?`,
        ),
      ],
    ],
  ],
  [
    { kind: 'destructive', what: 'kills every process', wrecks: true },
    [[named('kill'), /^\S.* -1$|(^| )1$/], [named('killall5')]],
  ],
  [
    { kind: 'destructive', what: 'formats or partitions a disk', wrecks: true },
    [
      [DISK_TOOLS, both(/\/dev\/(?!loop|null)/, not(LISTS))],
      [named('diskutil'), /^(erase|zero|secureErase|partition|reformat)/i],
    ],
  ],
  [
    { kind: 'destructive', what: 'changes disks or file systems' },
    [
      [DISK_TOOLS, not(LISTS)],
      [
        named(
          String.raw`fsck(\.\w+)? e2fsck resize2fs tune2fs growpart cryptsetup (lv|vg|pv)(remove|create|resize) mdadm hdparm swapoff umount`,
        ),
      ],
      [named('mount'), /\/|-a/],
    ],
  ],
  [
    { kind: 'destructive', what: 'flashes firmware or changes how the board starts' },
    [
      [
        named(String.raw`flashcp flashrom flash_erase\w* nandwrite ubiformat ubiupdatevol mtd_debug fw_setenv dfu-util fastboot
        rkdeveloptool avrdude esptool(\.py)? st-flash openocd swupdate rauc mender rpi-update rpi-eeprom-update nvbootctrl
        (l4t_initrd_)?flash\.sh rdk-miniboot-update hrut_ota ota_tool grub-install update-grub update-initramfs efibootmgr
        srpi-config raspi-config insmod rmmod`),
      ],
      [named('crontab'), not(word('-l'))],
      [named('modprobe'), word('-r --remove')],
      [named('mmc'), not(/extcsd read|status get/)],
      [named('sysctl'), /=|(^| )(-p|--system)/],
    ],
  ],
  [
    { kind: 'destructive', what: 'removes or upgrades system packages' },
    [
      [
        named('apt apt-get aptitude dnf yum opkg apk snap'),
        word('remove purge autoremove autopurge del erase (dist-|full-)?upgrade'),
      ],
      [named('dpkg'), word('-r -P --remove --purge')],
      [named('do-release-upgrade')],
    ],
  ],
  [
    { kind: 'destructive', what: 'changes the network, which can cut the board off' },
    [
      [
        named('ip'),
        both(word('set add del delete flush change replace up down'), not(word(String.raw`v?can\d*`))),
      ],
      [named('ifconfig iwconfig'), /^[^- ]\S* \S/],
      [named('ifdown ifup dhclient wifi_connect')],
      [named('ethtool'), word('-s --change')],
      [named('hostnamectl'), /^(set-)?hostname \S/],
      [named('route iw rfkill'), word('add del set connect disconnect block')],
      [named('nmcli'), word('down off delete del modify mod add up connect disconnect reload hotspot')],
      [named('netplan'), word('apply try set')],
      [named('networkctl'), word('down delete reconfigure reload')],
      [named(String.raw`ip6?tables(-\w+)?`), not(word(String.raw`-[nv]*[LS][nv]* --list(-rules)?`))],
      [named('nft ufw firewall-cmd'), not(word(String.raw`list status --state --list-\S+`))],
      [SERVICE_TOOLS, both(STOPS, NETWORK)],
      [KILLERS, NETWORK],
      [named('networking network-manager'), STOPS],
    ],
  ],
  [
    { kind: 'destructive', what: 'changes accounts or passwords' },
    [
      [
        named(
          'passwd chpasswd gpasswd (user|group)(add|del|mod) (add|del)(user|group) chage chsh visudo vipw',
        ),
      ],
    ],
  ],
  [
    { kind: 'destructive', what: 'stops SSH, the only way to the board' },
    [
      [SERVICE_TOOLS, both(STOPS, SSH)],
      [KILLERS, SSH],
      [named(String.raw`(S\d+)?(sshd?|dropbear)`), /^(stop|restart)$/],
      [named('kill'), /sshd|dropbear/],
    ],
  ],
  [
    { kind: 'sensitive', what: 'reads keys or passwords' },
    [
      [named('getent'), word('g?shadow')],
      [named('gpg2?'), /--export-secret/],
      [named('nmcli'), word('-s --show-secrets show-password')],
    ],
  ],
  [
    { kind: 'motion', what: 'drives pins or a bus, which can move hardware' },
    [
      [
        named(
          'gpioset pigs cansend cangen canplayer cansequence isotpsend i2cset i2ctransfer spidev_test spi-pipe devmem2?',
        ),
      ],
      [named('gpio raspi-gpio pinctrl'), word(String.raw`write mode toggle blink pwm\S* set`)],
      [named('ip'), both(word('set'), word(String.raw`can\d*`))],
    ],
  ],
  [
    { kind: 'motion', what: 'sends commands that can move the robot' },
    [
      [named('ros2'), both(/^(topic pub|service call) /, MOVES)],
      [named('rostopic rosservice'), both(/^(pub|call) /, MOVES)],
      [named('ros2'), /^(action send_goal|bag play) /],
      [named('ros2 rosrun roslaunch'), /^(?!(pkg|node|topic|interface) ).*teleop/],
    ],
  ],
];

export function programHazard(program: string, args: string[]): Hazard | undefined {
  const text = args.join(' ');
  if (text === '--help' || text === '--version') return undefined;
  const fits = ([name, pattern]: Entry): boolean => name.test(program) && (pattern?.test(text) ?? true);
  return TABLE.find(([, entries]) => entries.some(fits))?.[0];
}
