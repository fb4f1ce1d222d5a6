// Works out how far the camera has moved between two frames.
#pragma once
#include "clip.h"

struct Motion {
  int dx, dy;
  long cost;
};

Image prepare(const Image& frame);
Motion track(const Image& before, const Image& now);
