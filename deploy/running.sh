# Reports each job that has no end, each shipped service, and the reservation. It reads only files, so it also works where the agent does not answer.
find_folder
say boot "$(cat /proc/sys/kernel/random/boot_id 2>/dev/null)"
say reservation "$(cat "$DIR/reservation.json" 2>/dev/null)"
for header in "$DIR"/jobs/*/job.json; do
  [ ! -f "$header" ] || [ -f "${header%/*}/end.json" ] || say job "$(cat "$header")"
done
for report in "$DIR"/apps/*/service/status.json; do
  app=${report%/service/status.json}
  ! grep -Eq '"state":"(RUNNING|RESTARTING)"' "$report" 2>/dev/null || say service "${app##*/}"
done
