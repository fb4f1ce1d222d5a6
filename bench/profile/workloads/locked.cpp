// A mapper holds the lock that each frame needs. A third thread has nothing to do.
#include <chrono>
#include <cstdio>
#include <mutex>
#include <thread>

using namespace std::chrono_literals;
std::mutex map_lock;
volatile double cell;

__attribute__((noinline)) void rebuild_map() {
  std::lock_guard<std::mutex> held(map_lock);
  for (int index = 0; index < 8000000; index++) cell = cell * 0.5 + index;
}

__attribute__((noinline)) void localise() {
  std::lock_guard<std::mutex> held(map_lock);
  for (int index = 0; index < 300000; index++) cell = cell * 0.25 + index;
}

int main() {
  std::thread mapper([] {
    for (;; std::this_thread::sleep_for(5ms)) rebuild_map();
  });
  std::thread watchdog([] {
    for (;;) std::this_thread::sleep_for(100ms);
  });
  for (;; std::this_thread::sleep_for(2ms)) {
    localise();
    std::puts("MOSS frame");
  }
}
