// A made-up camera that pans over a textured floor, at up to 30 frames a second.
#pragma once
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <random>
#include <thread>
#include <vector>

struct Image {
  int width, height;
  std::vector<uint8_t> pixels;
};

class Clip {
 public:
  explicit Clip(unsigned seed) : dice_(seed), floor_(SIDE * SIDE) {
    for (auto& pixel : floor_) pixel = 30 + dice_() % 180;
  }

  Image next() {
    left_ = std::clamp(left_ + int(dice_() % 7) - 3, 0, SIDE - WIDTH);
    top_ = std::clamp(top_ + int(dice_() % 7) - 3, 0, SIDE - HEIGHT);
    Image image{WIDTH, HEIGHT, std::vector<uint8_t>(WIDTH * HEIGHT)};
    for (int y = 0; y < HEIGHT; y++)
      std::copy_n(&floor_[(top_ + y) * SIDE + left_], WIDTH, &image.pixels[y * WIDTH]);
    for (int speck = 0; speck < 5000; speck++) image.pixels[dice_() % (WIDTH * HEIGHT)] = 255;
    std::this_thread::sleep_until(due_);
    due_ = std::max(due_ + std::chrono::microseconds(33333), std::chrono::steady_clock::now());
    return image;
  }

 private:
  static constexpr int WIDTH = 480, HEIGHT = 360, SIDE = 1024;
  std::mt19937 dice_;
  std::vector<uint8_t> floor_;
  int left_ = 270, top_ = 330;
  std::chrono::steady_clock::time_point due_ = std::chrono::steady_clock::now();
};
