# Stores standard input as TARGET, whole or not at all. It must have the hash SHA256.
# With no NODE the upload is a Node itself, and must run here before it is kept.
part=$DIR/uploads/$$.part
trap 'rm -f "$part"' EXIT
trap 'exit 1' HUP INT PIPE TERM

say ready
cat >"$part" || fail "$TARGET could not be written."

if [ -z "$NODE" ]; then
  NODE=$part
  chmod 700 "$part"
fi
case $(digest "$part") in
"$SHA256"*) ;;
*) fail "What arrived of $TARGET does not have the hash of what was sent." ;;
esac
if [ "$NODE" = "$part" ]; then
  version=$(try_node "$part") || {
    status=$?
    say unfit
    fail "It exited with status $status."
  }
  say version "$version"
fi

sync "$part" 2>/dev/null
mv -f "$part" "$TARGET" || fail "$TARGET could not be put in place."
