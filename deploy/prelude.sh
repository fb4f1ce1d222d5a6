# Sent ahead of every stage, to the standard input of the board's `sh`. POSIX and BusyBox only.
# The host sets MARKER, a random word, and DIR, the agent's folder as the user named it.
LOGIN_UMASK=$(umask)
umask 077

# A login shell may print anything, even half a line. The host reads only what follows the marker.
say() {
  printf '\n%s %s\n' "$MARKER" "$*"
}

# Likewise for error output.
printf '%s\n' "$MARKER" >&2

fail() {
  printf '%s\n' "$*" >&2
  exit 1
}

digest() {
  if command -v sha256sum >/dev/null 2>&1; then
    sha256sum <"$1"
  else
    "$NODE" -p 'crypto.createHash("sha256").update(fs.readFileSync(0)).digest("hex")' <"$1"
  fi
}

# Prints the version only if this Node gets as far as running a program.
try_node() {
  "$1" -p process.version </dev/null
}

# Sets DIR to an absolute path. Of a folder that is there already, moss takes only one that it has marked, or
# that is empty and closed to others as its own would be. In any other it makes one.
find_folder() {
  case $DIR in
  /*) ;;
  '~' | '~/'*) DIR=$HOME${DIR#?} ;;
  *) DIR=$HOME/$DIR ;;
  esac
  DIR=${DIR%/}
  [ "${DIR##*/}" != .moss-agent ] && [ -d "$DIR/" ] || return 0
  if [ ! -O "$DIR/" ] || [ -h "$DIR" ] || [ "$DIR" -ef "$HOME" ] ||
    { [ -n "$(ls -A "$DIR/"; find "$DIR" -prune \( -perm -010 -o -perm -001 \) -print)" ] &&
      [ ! -f "$DIR/.moss-folder" ]; }; then
    DIR=$DIR/.moss-agent
  fi
}
