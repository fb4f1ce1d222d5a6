#!/usr/bin/env bash
# build-image.sh FOLDER: makes the kernel, the disk and the login key of an arm64 Debian board with systemd.
# Run it as root on Debian with Linux 6.7 or later. It takes about a quarter of an hour.
set -euo pipefail
script=$(realpath "$0")
mkdir -p "$1"
cd "$1"

if [ "${2-}" != inside ]; then
  ssh-keygen -q -t ed25519 -N '' -f id <<<y >/dev/null
  # Arm programs must run while the packages are set up. In a user namespace that is arranged for it alone.
  unshare --user --mount bash -c 'until [ "$(id -u)" = 0 ]; do sleep 0.1; done; exec bash "$0" . inside' "$script" &
  until [ "$(readlink /proc/$!/ns/user)" != "$(readlink /proc/$$/ns/user)" ]; do sleep 0.1; done
  for map in gid_map uid_map; do echo '0 0 65536' >/proc/$!/$map; done
  wait $!
  exit
fi

trap 'rm -rf --one-file-system tree' EXIT
mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sort -u | sed -n 1p)
mmdebstrap --quiet --mode=root --arch=arm64 --variant=apt --aptopt='Acquire::Check-Valid-Until "false"' \
  --include=linux-image-cloud-arm64,systemd-sysv,udev,dbus-user-session,libpam-systemd \
  --include=openssh-server,sudo,procps,kmod,python3,nodejs \
  trixie tree "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main"

chroot tree sh -e <<SETUP
useradd --create-home --shell /bin/bash --password '*' sunrise
mkdir /home/sunrise/.ssh
echo '$(cat id.pub)' >/home/sunrise/.ssh/authorized_keys
chown -R sunrise: /home/sunrise
echo 'sunrise ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/sunrise
echo ubuntu >/etc/hostname
echo '127.0.0.1 localhost ubuntu' >/etc/hosts
echo '/dev/vda / ext4 defaults 0 1' >/etc/fstab
printf '[Match]\nName=e*\n[Network]\nDHCP=ipv4\n' >/etc/systemd/network/wired.network
systemctl enable systemd-networkd
SETUP
cp tree/boot/vmlinuz-* vmlinuz
cp tree/boot/initrd.img-* initrd
# The disk gets its name last, so that a build that broke off is not taken for a whole one.
mkfs.ext4 -qF -d tree disk.new 6G
mv disk.new disk.img
