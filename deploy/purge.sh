# After stop.sh, removes what moss put in the agent's folder. With MAY_ASK, it asks for today's agent
# if those that are there are too old to tell a release's files from a user's.
# KEY, if set, is the line that authorize.sh added.
find_folder
outdated=
if [ -d "$DIR" ]; then
  [ -O "$DIR" ] || fail "$DIR is another user's."
  [ ! -f "$DIR/node-path" ] || IFS= read -r NODE <"$DIR/node-path"
  [ ! -h "$DIR" ] || fail "The agent is stopped, but $DIR is a link. Remove it and what it points to yourself."
  if [ -d "$DIR/apps" ] || [ -d "$DIR/checks" ]; then
    # A service's own copy of the agent knows how to end it, whichever agent clears the rest.
    for agent in "$DIR"/apps/*/service/agent.cjs; do
      [ -f "$agent" ] || continue
      notes=$("$NODE" "$agent" unship --dir "$DIR" </dev/null) || fail "A service could not be removed."
      printf '%s\n' "$notes" | while IFS= read -r note; do [ -z "$note" ] || say note "$note"; done
    done
    cleared=
    for agent in "$DIR"/agents/*.cjs; do
      notes=$("$NODE" "$agent" purge --dir "$DIR" </dev/null 2>/dev/null) && cleared=yes && break
    done
    [ -n "$cleared" ] || [ -z "$MAY_ASK" ] || outdated=yes
    printf '%s\n' "$notes" | while IFS= read -r note; do [ -z "$note" ] || say note "$note"; done
  fi
fi

if [ -n "$outdated" ]; then
  say outdated yes
  KEY=
elif [ -d "$DIR" ]; then
  cd "$DIR" || exit
  for job in jobs/*; do
    [ ! -f "$job/job.json" ] && [ ! -f "$job/end.reserve" ] || rm -rf "$job" || exit
  done
  hash='????????????????'
  rm -rf run/pipes-?????? run/agent.$hash.* run/$hash.sock agents/$hash.cjs runtimes/node-$hash || exit
  rm -f uploads/[0-9]*.part uploads/[0-9]*.trial uploads/[0-9]*.node node-path serve.sh serve.sh.new agent.log agent.log.1
  rmdir agents runtimes uploads run jobs apps checks 2>/dev/null
  mark=$(cat .moss-folder 2>/dev/null)
  # In a folder of this name, nobody has a use for empty ones.
  if [ "${DIR##*/}" = .moss-agent ] && [ -z "$(find . ! -type d ! -name .moss-folder 2>&1)" ]; then
    chmod -R u+rwX . && find . -depth -type d ! -name . -exec rmdir {} \;
  fi
  rm -f .moss-folder
  cd / && { [ -n "$mark" ] || rmdir "$DIR" 2>/dev/null; }
  if [ -d "$DIR" ]; then say removed "moss's files in $DIR"; else say removed "$DIR"; fi
  left=$(ls -A "$DIR" 2>/dev/null | head -n 8 | tr '\n' ' ')
  [ -z "$left" ] || say note "Left in $DIR: ${left% }"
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
