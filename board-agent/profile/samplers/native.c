// Preloaded into a C or C++ program, it samples each thread's CPU time, and times the calls in which it waits.
// ../reports.ts describes the lines that it writes. FOLDER is given by the compiler's command line.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <unwind.h>

// Ignored by default, so one that outlives its handler does no harm. SIGPROF would kill.
#define TICK SIGURG
#define PERIOD_NS 10000000
#define LEAST_WAIT_US 4000
#define DEEPEST 64
#define MOST_MODULES 256
#define MOST_TIMERS 1024
#define PER_THREAD static __thread __attribute__((tls_model("initial-exec")))
#define NEXT(name) ({ static void *next; (__typeof__(&name))(next ? next : (next = dlsym(RTLD_NEXT, #name))); })

typedef unsigned long long number;
typedef struct { char text[1600]; size_t length; } Line;
typedef struct { uintptr_t frames[DEEPEST]; int count, skip; } Stack;

static volatile int is_python, is_on, is_ticking, forks, unwinders, module_count;
static int pipe_fd = -1;
static ino_t pipe_inode;
static char program[512];
static struct { uintptr_t start, end; } modules[MOST_MODULES];
// The kernel's id plus one, so that 0 is a free place.
static int timers[MOST_TIMERS];
static pthread_key_t timer_key;
PER_THREAD volatile int is_inside;
PER_THREAD number last_cpu_us, last_queued_us, last_tick_us, waited_us, waits;

static number micros(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000000ULL + now.tv_nsec / 1000;
}

// Lines are made by hand: printf is not safe in a signal handler.
static void put(Line *line, const char *text) {
  while (*text && line->length < sizeof line->text) line->text[line->length++] = *text++;
}

static void put_number(Line *line, number value, const char *after) {
  char digits[24] = {0}, *first = digits + 23;
  do *--first = '0' + value % 10; while (value /= 10);
  put(line, first);
  put(line, after);
}

static void put_quoted(Line *line, const char *text, const char *after) {
  put(line, "\"");
  for (; *text; text++) put(line, (char[]){(unsigned char)*text < ' ' || strchr("\"\\", *text) ? '?' : *text, 0});
  put(line, "\"");
  put(line, after);
}

static void begin(Line *line, const char *kind) {
  line->length = 0;
  put(line, "[");
  put_quoted(line, kind, ",");
  put_number(line, getpid(), ",");
}

// A program may close the descriptor and give its number to a file of its own, so it is checked each time.
static int send_line(Line *line) {
  struct stat found;
  if (fstat(pipe_fd, &found) || !S_ISFIFO(found.st_mode) || found.st_ino != pipe_inode) {
    int low = syscall(SYS_openat, AT_FDCWD, FOLDER "/reports", O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (low < 0) return 0;
    pipe_fd = fcntl(low, F_DUPFD_CLOEXEC, 200);
    syscall(SYS_close, low);
    if (fstat(pipe_fd, &found)) return 0;
    pipe_inode = found.st_ino;
    fcntl(pipe_fd, F_SETPIPE_SZ, 1 << 20);
  }
  return line->length < sizeof line->text && syscall(SYS_write, pipe_fd, line->text, line->length) > 0;
}

static int announce_module(struct dl_phdr_info *module, size_t size, void *address) {
  for (int index = 0; index < module->dlpi_phnum; index++) {
    const ElfW(Phdr) *part = &module->dlpi_phdr[index];
    uintptr_t start = module->dlpi_addr + part->p_vaddr, end = start + part->p_memsz;
    if (part->p_type != PT_LOAD || (uintptr_t)address < start || (uintptr_t)address >= end) continue;
    Line line;
    begin(&line, "module");
    put_number(&line, start, ",");
    put_number(&line, end, ",");
    put_number(&line, module->dlpi_addr, ",");
    put_quoted(&line, *module->dlpi_name ? module->dlpi_name : program, "]\n");
    if (!send_line(&line)) return 1;
    int place = __sync_fetch_and_add(&module_count, 1) % MOST_MODULES;
    modules[place].start = start;
    modules[place].end = end;
    return 1;
  }
  return 0;
}

static _Unwind_Reason_Code take_frame(struct _Unwind_Context *context, void *argument) {
  Stack *stack = argument;
  int is_exact = 0;
  uintptr_t address = _Unwind_GetIPInfo(context, &is_exact);
  if (!address || stack->count == DEEPEST) return _URC_END_OF_STACK;
  // A return address belongs to the line after the call.
  if (stack->skip-- <= 0) stack->frames[stack->count++] = address - !is_exact;
  return _URC_NO_REASON;
}

// `call` names what the thread waited in, and is empty for a sample of CPU time.
static __attribute__((noinline)) void report(const char *call, int skip, number wall_us, number cpu_us, number wakes) {
  Stack stack = {.skip = skip};
  // The unwinder takes the loader's lock. A child forked at that moment would never get it.
  __sync_fetch_and_add(&unwinders, 1);
  if (!forks) _Unwind_Backtrace(take_frame, &stack);
  for (int index = 0; index < stack.count; index++) {
    uintptr_t address = stack.frames[index];
    int known = module_count < MOST_MODULES ? module_count : MOST_MODULES;
    while (known && (address < modules[known - 1].start || address >= modules[known - 1].end)) known--;
    if (!known) dl_iterate_phdr(announce_module, (void *)address);
  }
  __sync_fetch_and_sub(&unwinders, 1);
  char name[17] = {0};
  syscall(SYS_prctl, 16 /* PR_GET_NAME */, name);
  Line line;
  begin(&line, "sample");
  put_number(&line, syscall(SYS_gettid), ",");
  put_quoted(&line, name, ",");
  put_number(&line, micros(CLOCK_MONOTONIC), "e-3,");
  put_number(&line, wall_us, "e-3,");
  put_number(&line, cpu_us, "e-3,");
  put_number(&line, wakes, ",[");
  for (int index = 0; index < stack.count; index++) put_number(&line, stack.frames[index], index + 1 < stack.count ? "," : "");
  put(&line, "],");
  put_quoted(&line, call, "]\n");
  if (stack.count) send_line(&line);
}

// How long the thread has waited for a core, in all. 0 if the kernel does not count it.
static number queued_micros(void) {
  char text[64] = {0};
  int fd = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
  if (fd < 0) return 0;
  syscall(SYS_read, fd, text, sizeof text - 1);
  syscall(SYS_close, fd);
  number nanos = 0;
  for (char *digit = strchr(text, ' '); digit && *++digit >= '0';) nanos = nanos * 10 + *digit - '0';
  return nanos / 1000;
}

// Waits are in wall time. So a tick also weighs the wait for a core, less what a timed call has counted.
static void on_tick(int signal_number) {
  int saved = errno;
  number cpu = micros(CLOCK_THREAD_CPUTIME_ID), now = micros(CLOCK_MONOTONIC), used = cpu - last_cpu_us;
  last_cpu_us = cpu;
  // Time inside a timed call is counted when it returns.
  if (!is_inside) {
    is_inside = 1;
    number untimed = now - last_tick_us, wall = used;
    if (untimed > used + used / 8) {
      number queued = queued_micros();
      wall += queued > last_queued_us ? queued - last_queued_us : 0;
      wall = wall < untimed ? wall : untimed;
      last_queued_us = queued;
    }
    last_tick_us = now;
    report("", 3, wall, used, 1);
    is_inside = 0;
  }
  errno = saved;
}

static void mask_tick(int how, sigset_t *before) {
  sigset_t tick;
  sigemptyset(&tick);
  sigaddset(&tick, TICK);
  pthread_sigmask(how, &tick, before);
}

static void stop_timer(void *place) {
  int timer = __sync_lock_test_and_set((int *)place, 0);
  if (timer) syscall(SYS_timer_delete, timer - 1);
}

// The timer counts this thread's CPU time, so it never wakes a sleeper. Neither fork nor exec passes it on.
static void start_timer(void) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICK};
  event._sigev_un._tid = syscall(SYS_gettid);
  // The first tick comes at any point of the period, so that short threads get their share.
  long every[4] = {0, PERIOD_NS, 0, 1 + micros(CLOCK_MONOTONIC) * 7919000 % PERIOD_NS};
  int timer;
  if (!is_ticking || syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer)) return;
  for (int place = 0; place < MOST_TIMERS; place++) {
    if (!__sync_bool_compare_and_swap(&timers[place], 0, timer + 1)) continue;
    pthread_setspecific(timer_key, &timers[place]);
    last_cpu_us = micros(CLOCK_THREAD_CPUTIME_ID);
    last_tick_us = micros(CLOCK_MONOTONIC);
    last_queued_us = 0;
    mask_tick(SIG_UNBLOCK, NULL);
    syscall(SYS_timer_settime, timer, 0, every, NULL);
    return;
  }
  syscall(SYS_timer_delete, timer);
}

static void start_process(void) {
  int saved = errno;
  forks = unwinders = module_count = waited_us = waits = 0;
  memset(timers, 0, sizeof timers);
  Line line;
  begin(&line, "process");
  put_quoted(&line, "native", ",");
  put_quoted(&line, basename(program), "]\n");
  send_line(&line);
  start_timer();
  errno = saved;
}

static void before_fork(void) {
  __sync_fetch_and_add(&forks, 1);
  for (number until = micros(CLOCK_MONOTONIC) + 100000; unwinders && micros(CLOCK_MONOTONIC) < until;) sched_yield();
}

static void after_fork(void) { __sync_fetch_and_sub(&forks, 1); }

// `PYTHONPATH=src python3 app.py` would lose Python's sampler.
static void restore_python_path(void) {
  const char *path = getenv("PYTHONPATH");
  char *joined;
  if (path && !strncmp(path, FOLDER, strlen(FOLDER))) return;
  if (asprintf(&joined, "PYTHONPATH=%s%s%s", FOLDER, path && *path ? ":" : "", path ? path : "") > 0) putenv(joined);
}

__attribute__((constructor)) static void install(void) {
  int saved = errno;
  struct sigaction action = {.sa_handler = on_tick, .sa_flags = SA_RESTART}, before;
  const char *name = readlink("/proc/self/exe", program, sizeof program - 1) > 0 ? basename(program) : "";
  is_python = !strncmp(name, "python", 6);
  if (is_python) restore_python_path();
  // Those two have samplers of their own, and ThreadSanitizer does not bear another in its calls.
  else if (strcmp(name, "node") && strcmp(name, "nodejs") && !dlsym(RTLD_DEFAULT, "__tsan_init")) {
    // The unwinder's first run sets up tables, which a signal handler must not.
    _Unwind_Backtrace(take_frame, &(Stack){0});
    NEXT(sigaction)(TICK, NULL, &before);
    is_ticking = before.sa_handler == SIG_DFL && !pthread_key_create(&timer_key, stop_timer) && !NEXT(sigaction)(TICK, &action, NULL);
    pthread_atfork(before_fork, after_fork, start_process);
    start_process();
    is_on = 1;
  }
  dlerror();
  errno = saved;
}

typedef struct { void *(*run)(void *), *argument; } Start;

static void *run_thread(void *given) {
  Start start = *(Start *)given;
  free(given);
  start_timer();
  return start.run(start.argument);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
  Start *start = is_ticking ? malloc(sizeof *start) : NULL;
  if (!start) return NEXT(pthread_create)(thread, attributes, run, argument);
  *start = (Start){run, argument};
  int error = NEXT(pthread_create)(thread, attributes, run_thread, start);
  if (error) free(start);
  return error;
}

// A program that wants the signal gets it, and none of the sampler's.
static void give_up_tick(int signal_number, void (*handler)(int)) {
  if (signal_number != TICK || handler == SIG_DFL || handler == SIG_IGN || handler == on_tick || !is_ticking) return;
  is_ticking = 0;
  for (int place = 0; place < MOST_TIMERS; place++) stop_timer(&timers[place]);
  Line line;
  begin(&line, "gap");
  put_quoted(&line, "it handles SIGURG, which the sampler needs", "]\n");
  send_line(&line);
}

int sigaction(int signal_number, const struct sigaction *action, struct sigaction *before) {
  if (action) give_up_tick(signal_number, action->sa_handler);
  return NEXT(sigaction)(signal_number, action, before);
}

sighandler_t signal(int signal_number, sighandler_t handler) {
  give_up_tick(signal_number, handler);
  return NEXT(signal)(signal_number, handler);
}

// Where every argument fits a register, one wrapper serves all calls. On 32 bits only CPU time is sampled.
#ifdef __LP64__
typedef long (*Call)(long, long, long, long, long, long);

// On x86-64, dlsym may give a condition variable's call in its form of before 2003.
static Call find(const char *name) {
  void *found = strncmp(name, "pthread_cond", 12) ? NULL : dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
  if (!found) found = dlsym(RTLD_NEXT, name);
  return (Call)found;
}

// Short waits add up until they are worth a stack. A call that no signal may restart is shielded from the tick.
static inline __attribute__((always_inline)) long timed(const char *name, int is_shielded, Call call, long a, long b, long c, long d, long e, long f) {
  if (!is_on || is_inside) return call(a, b, c, d, e, f);
  sigset_t before;
  is_shielded &= is_ticking;
  if (is_shielded) mask_tick(SIG_BLOCK, &before);
  is_inside = 1;
  number start = micros(CLOCK_MONOTONIC);
  long result = call(a, b, c, d, e, f);
  int saved = errno;
  number took = micros(CLOCK_MONOTONIC) - start;
  waited_us += took;
  last_tick_us += took;
  waits++;
  if (is_shielded && !sigismember(&before, TICK)) mask_tick(SIG_UNBLOCK, NULL);
  if (waited_us >= LEAST_WAIT_US) {
    report(name, 2, waited_us, 0, waits);
    waited_us = waits = 0;
  }
  is_inside = 0;
  errno = saved;
  return result;
}

// Python's sampler asks for the interpreter's lock only after 5 ms, which hides shorter work. It alone asks sooner.
static long hurried(long until, struct timespec *sooner) {
  PER_THREAD number last_us;
  char name[17] = {0};
  syscall(SYS_prctl, 16 /* PR_GET_NAME */, name);
  if (strcmp(name, "moss-sampler") || micros(CLOCK_MONOTONIC) - last_us < 3000) return until;
  last_us = micros(CLOCK_MONOTONIC);
  *sooner = *(struct timespec *)until;
  if ((sooner->tv_nsec -= 5000000) < 0) sooner->tv_sec--, sooner->tv_nsec += 1000000000;
  return (long)sooner;
}

#define WRAP(name, first, is_shielded) \
  long wrap_##name(long, long, long, long, long, long) __asm__(#name); \
  long wrap_##name(long a, long b, long c, long d, long e, long f) { \
    static Call next; \
    first; \
    if (!next) next = find(#name); \
    return timed(#name, is_shielded, next, a, b, c, d, e, f); \
  }
#define WAIT(name) WRAP(name, , 0)
#define SLEEP(name) WRAP(name, , 1)
// A thread that waits for every signal must not be handed the sampler's.
#define SIGNALS(name, set) WRAP(name, sigset_t rest; if (is_ticking && set) { rest = *(sigset_t *)set; sigdelset(&rest, TICK); set = (long)&rest; }, 1)

SLEEP(sleep) SLEEP(usleep) SLEEP(nanosleep) SLEEP(clock_nanosleep) SLEEP(pause)
SLEEP(poll) SLEEP(ppoll) SLEEP(select) SLEEP(pselect) SLEEP(epoll_wait) SLEEP(epoll_pwait)
SLEEP(recv) SLEEP(recvfrom) SLEEP(recvmsg) SLEEP(sem_wait) SLEEP(sem_timedwait)
WAIT(read) WAIT(write) WAIT(ioctl) WAIT(fsync) WAIT(fdatasync) WAIT(flock) WAIT(waitpid) WAIT(system)
WAIT(pthread_cond_wait) WAIT(pthread_cond_clockwait) WAIT(pthread_join)
SIGNALS(sigwait, a) SIGNALS(sigwaitinfo, a) SIGNALS(sigtimedwait, a) SIGNALS(signalfd, b)
WRAP(pthread_cond_timedwait, struct timespec sooner; if (is_python) c = hurried(c, &sooner), 0)
// A lock that is free costs no look at the clock.
WRAP(pthread_mutex_lock, int error = pthread_mutex_trylock((pthread_mutex_t *)a); if (error != EBUSY) return error, 0)
#endif
