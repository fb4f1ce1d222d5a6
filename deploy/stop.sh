# Stops every job and agent of the folder, by signal. BY tells those who follow a job who stopped it.
find_folder
[ ! -d "$DIR" ] || [ -O "$DIR" ] || fail "$DIR is another user's."
[ -f "$DIR/node-path" ] && IFS= read -r NODE <"$DIR/node-path" || NODE=
for header in "$DIR"/jobs/*/job.json; do
  # On a full disk the jobs stop all the same, without the name.
  [ ! -f "$header" ] || [ -f "${header%/*}/end.json" ] || printf '%s' "$BY" >"${header%/*}/stop"
done
running=
# Any version of the agent stops them all. The host's own, AGENT, may not be installed.
for agent in "$DIR/$AGENT" "$DIR"/agents/*.cjs; do
  [ -n "$NODE" ] && [ -f "$agent" ] || continue
  "$NODE" "$agent" stop --dir "$DIR" </dev/null && running= && break
  running=yes
done
[ -z "$running" ] || fail "The agent could not be stopped."
