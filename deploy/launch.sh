# Starts the agent AGENT unless it runs, and joins this channel to it.
# NODE is remembered if the host names one, and is otherwise the one remembered before.
find_folder
[ -O "$DIR" ] && [ -f "$DIR/$AGENT" ] || fail "The agent is not installed in $DIR."
if [ -n "$NODE" ]; then
  printf '%s\n' "$NODE" >"$DIR/uploads/$$.node" && mv -f "$DIR/uploads/$$.node" "$DIR/node-path" || exit
else
  IFS= read -r NODE <"$DIR/node-path" || exit
fi
say folder "$DIR"
# Jobs inherit this from the agent.
umask "$LOGIN_UMASK"
exec "$NODE" "$DIR/$AGENT" relay --dir "$DIR" --marker "$MARKER ready "
