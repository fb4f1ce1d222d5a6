#!/usr/bin/env bash
# Runs the built moss against an arm64 board that qemu-user plays, behind a real sshd on loopback.
#
# The board has Debian's arm64 shell and no Node. So moss must tell its userland, fetch a Node from a mirror (a
# local one, serving Debian's build), try it there, and run the agent, a check and a goal on it.
# Needs Debian with qemu-user-static, busybox and openssh-server, and Linux 6.7 or later, where a user namespace
# has its own binfmt_misc. Everything stays in a scratch folder: nothing is installed on this machine.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
pids=()

moss() {
  HOME=$work/host MOSS_CONFIG_DIR=$work/host/config XDG_CACHE_HOME=$work/host/cache \
    MOSS_NODE_MIRROR=$mirror node "$root/dist/moss.js" "$@"
}

finish() {
  [ ! -d "$work/board/.moss-agent" ] || moss device remove arm --purge || true
  [ ${#pids[@]} = 0 ] || kill "${pids[@]}"
  rm -rf "$work"
}
trap finish EXIT

await_line() {
  for _ in $(seq 300); do grep -m1 "$1" "$2" 2>/dev/null && return || sleep 0.1; done
  cat "$2" >&2
  return 1
}

unpack_arm64_debian() {
  local apt=$work/apt source
  mkdir -p "$apt"/{lists/partial,archives/partial,none} "$work/arm64"
  touch "$apt/status"
  source=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sort -u | head -n 1)
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $source trixie main" >"$apt/sources.list"
  local options=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State=$apt"
    -o "Dir::State::status=$apt/status" -o "Dir::Cache=$apt" -o "Dir::Etc::sourcelist=$apt/sources.list"
    -o "Dir::Etc::sourceparts=$apt/none" -o "APT::Sandbox::User=$(id -un)")
  apt-get "${options[@]}" update
  apt-get "${options[@]}" install --download-only --no-install-recommends -y nodejs dash
  for package in "$apt"/archives/*.deb; do dpkg-deb -x "$package" "$work/arm64"; done
  ln -s usr/lib "$work/arm64/lib"
}

start_mirror() {
  local name=node-v22.0.0-linux-arm64 folder=$work/mirror/latest-v22.x
  mkdir -p "$folder/$name/bin"
  mv "$work/arm64/usr/bin/node" "$folder/$name/bin/"
  (cd "$folder" && tar -czf $name.tar.gz $name && sha256sum $name.tar.gz >SHASUMS256.txt)
  node -e 'const server = http.createServer((request, response) => response.end(fs.readFileSync(process.argv[1] + request.url)))
    .listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`))' "$work/mirror" >"$work/mirror.log" &
  pids+=($!)
  mirror=$(await_line http "$work/mirror.log")
}

start_board() {
  mkdir -p "$work"/{board,bin,binfmt}
  busybox --install -s "$work/bin"
  ln -sf /bin/sh "$work/bin/sh"
  # Each session gets a private namespace, in which arm64 programs run and /bin/sh is one of them.
  cat >"$work/login" <<LOGIN
mount -t binfmt_misc none "$work/binfmt"
printf %s ':arm64:M:18:\xb7\x00::$(command -v qemu-aarch64-static):F' >"$work/binfmt/register"
mount --bind "$work/arm64/usr/bin/dash" "\$(readlink -f /bin/sh)"
export QEMU_LD_PREFIX=$work/arm64 PATH=$work/bin
exec /bin/sh -c "\$SSH_ORIGINAL_COMMAND"
LOGIN
  for key in host_key user_key; do ssh-keygen -qt ed25519 -N '' -f "$work/$key"; done
  port=$(node -e 'const server = net.createServer().listen(0, "127.0.0.1", () => console.log(`${server.address().port}`) ?? server.close())')
  /usr/sbin/sshd -De -f /dev/null -h "$work/host_key" -o "ListenAddress=127.0.0.1:$port" -o PidFile=none -o UsePAM=no \
    -o StrictModes=no -o PasswordAuthentication=no -o "AuthorizedKeysFile=$work/user_key.pub" \
    -o "SetEnv=HOME=$work/board MOSS_LOCK_DIR=$work/board" -o "ForceCommand=exec unshare -Urm sh -e $work/login" 2>"$work/sshd.log" &
  pids+=($!)
  await_line listening "$work/sshd.log" >/dev/null
}

# The model's one edit mends a pipeline that is too slow.
start_model() {
  (cd "$root" && exec node --import tsx --input-type=module -e "
    import { call, startModel } from './test/support/model.ts';
    const model = await startModel(['Nothing to do.', call('write_file', { path: 'app/period', content: '33' }), 'Done.']);
    console.log(Object.entries(model.env).map((entry) => entry.join('=')).join(' '));
    setInterval(() => {}, 1000);") >"$work/model.log" &
  pids+=($!)
  read -ra model_settings <<<"$(await_line MOSS_ "$work/model.log")"
  export "${model_settings[@]}"
}

write_workspace() {
  mkdir -p "$work/workspace/app"
  cd "$work/workspace"
  echo 33 >app/period
  cat >app/frames.cjs <<'APP'
if (process.arch !== 'arm64') throw new Error('This is not the arm64 Node.');
const period = Number(require('fs').readFileSync('period', 'utf8'));
const start = performance.now();
(function frame(count) {
  console.log('MOSS frame');
  setTimeout(frame, start + count * period - performance.now(), count + 1);
})(1);
APP
  cat >check.yaml <<'CHECK'
deploy: app
run: ~/.moss-agent/runtimes/node-* frames.cjs
warmup: 2s
expect:
  - fps.mean >= 30 within 5% for 5s
CHECK
}

unpack_arm64_debian
start_mirror
start_board
write_workspace
moss device add arm "$(id -un)@127.0.0.1:$port" --key "$work/user_key"
moss device test arm --json | node -e 'assert.equal(JSON.parse(fs.readFileSync(0)).identity.arch, "arm64")'
moss check check.yaml
echo 83 >app/period
start_model
moss goal 'Make the pipeline hold 30 FPS' --check check.yaml --device arm
echo 'The agent, a check and a goal ran on an arm64 Node.'
