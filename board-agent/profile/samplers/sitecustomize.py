"""Samples the wall time of every thread of a Python process. ../reports.ts describes the lines that it writes.

It imports only what is built in, so that a module of the workload's own can never be taken for one of these.
"""
import os
import sys

FOLDER = os.path.dirname(__file__)


def install():
    import _signal
    import _thread
    import atexit
    from time import clock_gettime, monotonic, sleep, CLOCK_THREAD_CPUTIME_ID

    period_s, slice_s, flush_s, deepest = 0.01, 0.05, 0.25, 100
    most_cpu = 0.01
    usual_switch_s = sys.getswitchinterval()
    has_ended = []
    # Where the sampler for C is loaded, it gets this thread the lock in time.
    is_hurried = sys.maxsize > 2**32 and FOLDER in os.environ.get("LD_PRELOAD", "")

    def quoted(text):
        return '"%s"' % "".join(c if c >= " " and c not in '"\\' else "?" for c in text[-300:])

    def send(lines):
        """False if a line was lost. A pipe keeps a write of up to 4096 bytes in one piece."""
        pieces = [b""]
        for line in lines:
            data = (line + "\n").encode("utf-8", "replace")
            if len(pieces[-1]) + len(data) > 4096:
                pieces.append(b"")
            pieces[-1] += data
        try:
            pipe = os.open(FOLDER + "/reports", os.O_RDWR | os.O_NONBLOCK)
            try:
                for piece in pieces:
                    os.write(pipe, piece)
            finally:
                os.close(pipe)
        except OSError:
            return False
        return True

    def cpu_of(native_id):
        # Linux's number for a thread's clock. pthread_getcpuclockid() may crash on a thread that has just ended.
        try:
            return clock_gettime(~native_id << 3 | 6)
        except (OSError, TypeError):
            return None

    def set_switch(is_alone):
        # Python hands over its lock after 5 ms, which hides shorter work. Where threads compete for the lock, a
        # shorter time would change how they run, and a time that the program has set is its own business.
        now = sys.getswitchinterval()
        if not is_hurried and (now == usual_switch_s or abs(now - 0.000501) < 0.000002):
            sys.setswitchinterval(0.000501 if is_alone else usual_switch_s)

    def sample(main):
        pid, own = os.getpid(), _thread.get_ident()
        hello = '["process",%d,"python",%s]' % (pid, quoted(os.path.basename(sys.executable or "python")))
        lines, ids, codes, seen, totals = [hello], {}, [], {}, {}
        born = last = sliced = flushed = monotonic()
        runners, pause, spent, dice = set(), period_s, 0.0, pid

        def stack_of(frame):
            stack = []
            while frame is not None and len(stack) < deepest:
                code = frame.f_code
                key = (id(code), frame.f_lasti)
                if key not in ids:
                    ids[key] = str(len(ids))
                    codes.append(code)  # While it lives, no other gets its id.
                    name, file = getattr(code, "co_qualname", code.co_name), code.co_filename
                    file = file if file.startswith("<") else os.path.abspath(file)
                    place = (pid, ids[key], quoted(name), quoted(file), frame.f_lineno or code.co_firstlineno)
                    lines.append('["frame",%d,%s,%s,%s,%d]' % place)
                stack.append(ids[key])
                frame = frame.f_back
            return ",".join(stack)

        def look(wall):
            threads = getattr(sys.modules.get("threading"), "_active", {})
            before = dict(seen)
            seen.clear()
            for ident, frame in sys._current_frames().items():
                if ident == own:
                    continue
                thread = threads.get(ident)
                native_id = pid if ident == main else getattr(thread, "native_id", None)
                cpu = cpu_of(native_id)
                cpu_before, stack, name = before.get(ident, (0.0, None, None))
                has_run = cpu != cpu_before or stack is None
                if has_run or cpu is None:
                    earlier, stack, name = stack, stack_of(frame), getattr(thread, "name", "")
                if cpu is None:
                    # Before Python 3.8 a thread's clock cannot be found, and only a new stack shows that it ran.
                    has_run = stack != earlier
                    cpu = cpu_before + wall * has_run
                if has_run:
                    runners.add(ident)
                seen[ident] = (cpu, stack, name)
                total = totals.setdefault((native_id or ident % 2**31, name, stack), [0.0, 0.0, 0])
                total[0] += wall
                total[1] += max(0.0, min(wall, cpu - cpu_before))
                total[2] += has_run

        with open("/proc/thread-self/comm", "wb", 0) as name:
            name.write(b"moss-sampler")
        set_switch(True)
        while True:
            # An uneven pace cannot fall in step with a loop.
            dice = (dice * 1103515245 + 12345) % 2**31
            sleep(pause * (0.5 + dice / 2**31))
            if has_ended:
                return
            now = monotonic()
            look(now - last)
            last = now
            if len(runners) > 1:
                set_switch(False)
            # A young process may be a short one, and gets no chance to say more as it ends.
            is_due = now - flushed >= min(flush_s, (now - born) / 8)
            if is_due or now - sliced >= slice_s:
                for (tid, name, stack), (wall, cpu, wakes) in totals.items():
                    figures = (pid, tid, quoted(name), now * 1000, wall * 1000, cpu * 1000, wakes, stack)
                    lines.append('["sample",%d,%d,%s,%.1f,%.2f,%.2f,%d,[%s]]' % figures)
                totals.clear()
                sliced = now
            if not is_due:
                continue
            is_sent = send(lines)
            del lines[:]
            if not is_sent or len(ids) > 50000:
                lines.append(hello)
                for table in (ids, codes, seen):
                    table.clear()
            set_switch(len(runners) <= 1)
            runners.clear()
            # On a slow board, or with many threads, it looks less often.
            used = clock_gettime(CLOCK_THREAD_CPUTIME_ID)
            wanted = pause * (used - spent) / (now - flushed) / most_cpu
            pause = max(period_s, min(0.1, pause * 1.5, (pause + wanted) / 2))
            flushed, spent = now, used

    def run(main):
        try:
            sample(main)
        except BaseException as error:
            set_switch(False)
            send(['["gap",%d,%s]' % (os.getpid(), quoted("its sampler failed with %r" % error))])

    def start():
        # The thread is unknown to `threading`, and takes none of the program's signals.
        mask = _signal.pthread_sigmask(_signal.SIG_BLOCK, set(range(1, 32)) | set(range(_signal.SIGRTMIN, _signal.NSIG)))
        try:
            _thread.start_new_thread(run, (_thread.get_ident(),))
        except RuntimeError:
            pass
        finally:
            _signal.pthread_sigmask(_signal.SIG_SETMASK, mask)

    start()
    atexit.register(has_ended.append, True)
    os.register_at_fork(after_in_child=start)
    if sys.version_info >= (3, 12):
        # The sampler's thread alone would bring this warning on.
        import warnings

        warnings.filterwarnings("ignore", r"This process .* is multi-threaded", DeprecationWarning)


sys.path[:] = [entry for entry in sys.path if entry != FOLDER]
try:
    install()
except Exception:
    pass

# The board's own sitecustomize runs as it would have, and takes this one's place.
this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError as error:
    sys.modules["sitecustomize"] = this
    if getattr(error, "name", "sitecustomize") != "sitecustomize":
        raise
