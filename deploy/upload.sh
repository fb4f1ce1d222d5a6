# Stores standard input as TARGET, whole or not at all. It must have the hash SHA256.
# With no NODE the upload is a Node itself, kept only if it runs here and is not older than OLDEST.
part=$DIR/uploads/$$.part
trap 'rm -f "$part"' EXIT
trap 'exit 1' HUP INT PIPE TERM

unfit() {
  say unfit
  fail "$1"
}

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
  version=$(try_node "$part") || unfit "It exited with status $?."
  [ "$(printf '%s\n' "${version#v}" "${OLDEST#v}" | sort -t. -k1,1n -k2,2n | head -n 1)" = "${OLDEST#v}" ] ||
    unfit "It is $version."
  say version "$version"
fi

sync "$part" 2>/dev/null
mv -f "$part" "$TARGET" || fail "$TARGET could not be put in place."
