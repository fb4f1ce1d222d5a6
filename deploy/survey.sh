# Makes the agent's folder, and reports what the host needs to know before it uploads anything.
# AGENT is the agent's path inside the folder.
find_folder
say folder "$DIR"
# The mark says whether the folder was the user's, which a purge then leaves.
mark=
[ ! -d "$DIR" ] || mark=found
mkdir -p "$DIR" && [ -O "$DIR" ] || fail "$DIR cannot be made, or is another user's."
[ "${DIR##*/}" != .moss-agent ] || { mark= && chmod 700 "$DIR"; }
{ [ -f "$DIR/.moss-folder" ] || printf %s "$mark" >"$DIR/.moss-folder"; } && true >>"$DIR/.moss-folder" &&
  mkdir -p "$DIR/agents" "$DIR/runtimes" "$DIR/uploads" || fail "$DIR cannot be written to."

# What a power cut left. Each name starts with its writer's process id, because file times mean nothing here.
for part in "$DIR"/uploads/[0-9]*.part "$DIR"/uploads/[0-9]*.trial "$DIR"/uploads/[0-9]*.node; do
  name=${part##*/}
  kill -0 "${name%%.*}" 2>/dev/null || rm -f "$part"
done

say space "$(df -Pk "$DIR" 2>/dev/null | tail -n 1)"

trial=$DIR/uploads/$$.trial
if printf '#!/bin/sh\n' >"$trial" && chmod 700 "$trial"; then
  "$trial" 2>/dev/null || say noexec
fi
rm -f "$trial"

# A 64-bit kernel often carries a 32-bit userland, so the shell's own ELF header decides.
printf '\n%s header ' "$MARKER"
dd if=/bin/sh bs=20 count=1 2>/dev/null
say libc "$(getconf GNU_LIBC_VERSION 2>/dev/null || ldd --version 2>&1 | head -n 1)"

for node in "$(command -v node)" "$(command -v nodejs)" "$HOME"/.nvm/versions/node/*/bin/node "$DIR"/runtimes/*; do
  [ -x "$node" ] && version=$(try_node "$node" 2>/dev/null) || continue
  say node "$version $node"
  NODE=$node
done

[ ! -f "$DIR/$AGENT" ] || say agent "$(digest "$DIR/$AGENT" 2>/dev/null)"
