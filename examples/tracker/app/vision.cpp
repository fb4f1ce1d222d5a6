#include "vision.h"

#include <cstdlib>

const int BLUR = 3, BLOCK = 32, REACH = 4;

int pixel_at(const Image& image, int x, int y) {
  return image.pixels[std::clamp(y, 0, image.height - 1) * image.width + std::clamp(x, 0, image.width - 1)];
}

int weight(int dx, int dy) { return std::lround(64 * std::exp(-(dx * dx + dy * dy) / (0.5 * BLUR * BLUR))); }

Image prepare(const Image& frame) {
  Image smooth = frame;
  for (int y = 0; y < frame.height; y++)
    for (int x = 0; x < frame.width; x++) {
      int sum = 0, total = 0;
      for (int dy = -BLUR; dy <= BLUR; dy++)
        for (int dx = -BLUR; dx <= BLUR; dx++) {
          sum += weight(dx, dy) * pixel_at(frame, x + dx, y + dy);
          total += weight(dx, dy);
        }
      smooth.pixels[y * frame.width + x] = sum / total;
    }
  return smooth;
}

std::vector<int> row_of(Image image, int x, int y) {
  std::vector<int> row;
  for (int i = 0; i < BLOCK; i++) row.push_back(pixel_at(image, x + i, y));
  return row;
}

long mismatch(const Image& before, const Image& now, int dx, int dy) {
  const int left = (now.width - BLOCK) / 2, top = (now.height - BLOCK) / 2;
  long cost = 0;
  for (int y = top; y < top + BLOCK; y++) {
    const auto a = row_of(before, left + dx, y + dy), b = row_of(now, left, y);
    for (int i = 0; i < BLOCK; i++) cost += std::abs(a[i] - b[i]);
  }
  return cost;
}

Motion track(const Image& before, const Image& now) {
  Motion best{0, 0, mismatch(before, now, 0, 0)};
  for (int dy = -REACH; dy <= REACH; dy++)
    for (int dx = -REACH; dx <= REACH; dx++) {
      const long cost = mismatch(before, now, dx, dy);
      if (cost < best.cost) best = {dx, dy, cost};
    }
  return best;
}
