// Started by a script, it forks, and the child waits for a motor in each frame.
#include <cstdio>
#include <sys/wait.h>
#include <unistd.h>

volatile double state;

__attribute__((noinline)) void await_motor() {
  usleep(30000);
  state = 0;
}

__attribute__((noinline)) void plan() {
  for (int step = 0; step < 1500000; step++) state = state * 0.5 + step;
}

__attribute__((noinline)) void smooth() {
  for (int step = 0; step < 500000; step++) state = state * 0.25 + step;
}

int main() {
  if (fork()) return wait(nullptr) < 0;
  for (;;) {
    await_motor();
    plan();
    smooth();
    std::puts("MOSS frame");
  }
}
