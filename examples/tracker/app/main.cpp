#include <cstdio>
#include <cstdlib>

#include "vision.h"

int main() {
  const char* seed = std::getenv("MOSS_SEED");
  Clip clip(seed ? std::strtoul(seed, nullptr, 10) : 1);
  Image before = prepare(clip.next());
  for (long id = 1;; id++) {
    const Image frame = clip.next();
    const auto began = std::chrono::steady_clock::now();
    Image now = prepare(frame);
    const Motion motion = track(before, now);
    const std::chrono::duration<double, std::milli> latency = std::chrono::steady_clock::now() - began;
    std::printf("MOSS frame id=%ld dx=%d dy=%d cost=%ld latency=%.1f\n", id, motion.dx, motion.dy, motion.cost,
                latency.count());
    std::fflush(stdout);
    before = std::move(now);
  }
}
