// Three quarters of a frame go to one method.
#include <cstdio>
#include <ctime>
#include <vector>

namespace vision {
template <typename Pixel> struct Filter {
  __attribute__((noinline)) Pixel blur(const std::vector<Pixel> &image) {
    Pixel sum = 0;
    for (int pass = 0; pass < 30; pass++)
      for (Pixel pixel : image) sum = sum * 0.5 + pixel;
    return sum;
  }
};

__attribute__((noinline)) double threshold(const std::vector<double> &image) {
  double sum = 0;
  for (int pass = 0; pass < 10; pass++)
    for (double pixel : image) sum = sum * 0.25 + pixel;
  return sum;
}
}

int main() {
  std::vector<double> image(100000, 1);
  for (std::clock_t last = std::clock();; image[0]++) {
    double sum = vision::Filter<double>().blur(image) + vision::threshold(image);
    std::clock_t now = std::clock();
    std::printf("MOSS frame sum=%.0f spent=%.3f\n", sum, (now - last) * 1000.0 / CLOCKS_PER_SEC);
    std::fflush(stdout);
    last = now;
  }
}
