# Lets the public key KEY, a whole line of authorized_keys, log in as this user.
keys=$HOME/.ssh/authorized_keys
mkdir -p "$HOME/.ssh" && true >>"$keys" || exit
if ! grep -qxF "$KEY" "$keys"; then
  # A last line without its line feed would swallow the new key, and be spoilt by it.
  [ -z "$(tail -c 1 "$keys")" ] || echo >>"$keys"
  printf '%s\n' "$KEY" >>"$keys" || exit
fi
