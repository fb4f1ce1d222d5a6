# Stops every job and agent, and removes their folder. KEY, if set, is the line that authorize.sh added.
find_folder
if [ -d "$DIR" ]; then
  [ -O "$DIR" ] || fail "$DIR is another user's."
  running=
  # Any version of the agent stops them all.
  if [ -f "$DIR/node-path" ] && IFS= read -r NODE <"$DIR/node-path"; then
    for agent in "$DIR"/agents/*.cjs; do
      [ -f "$agent" ] || continue
      "$NODE" "$agent" stop --dir "$DIR" </dev/null && running= && break
      running=yes
    done
    [ -z "$running" ] || fail "The agent could not be stopped, so $DIR is left as it is."
  fi
  [ ! -h "$DIR" ] || fail "The agent is stopped, but $DIR is a link. Remove it and what it points to yourself."
  chmod -R u+rwX "$DIR" 2>/dev/null
  rm -rf "$DIR" || exit
  say removed "$DIR"
fi

keys=$HOME/.ssh/authorized_keys
if [ -n "$KEY" ] && grep -qxF "$KEY" "$keys" 2>/dev/null; then
  # grep exits with 1 when no line is left, and with 2 when it could not write.
  grep -vxF "$KEY" "$keys" >"$keys.$$"
  if [ $? -gt 1 ] || ! mv -f "$keys.$$" "$keys"; then
    rm -f "$keys.$$"
    fail "The key could not be taken out of $keys."
  fi
  say removed "its key in $keys"
fi
