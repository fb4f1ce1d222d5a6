import time

from clip import frames
from vision import detect

try:
    for number, pixels in frames():
        began = time.perf_counter()
        x, y, area = detect(pixels)
        latency = 1000 * (time.perf_counter() - began)
        print(f"MOSS frame id={number} x={x:.3f} y={y:.3f} area={area} latency={latency:.1f}", flush=True)
except KeyboardInterrupt:
    pass
