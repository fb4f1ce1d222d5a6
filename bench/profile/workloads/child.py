"""The slow work is in a forked process."""
import multiprocessing


def infer():
    total = 0
    for weight in range(300000):
        total += weight * weight
    return total


def serve(results):
    while True:
        results.put(infer())


def collect(results):
    results.get()


if __name__ == "__main__":
    results = multiprocessing.Queue()
    multiprocessing.Process(target=serve, args=(results,), daemon=True).start()
    while True:
        collect(results)
        print("MOSS frame")
