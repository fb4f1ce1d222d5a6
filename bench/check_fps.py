#!/usr/bin/env python3
"""Accepts a goal only if moss measured the workspace's current build at a frame rate.

    moss goal "make the pipeline hold 30 FPS" --accept "python3 bench/check_fps.py --min 30"

It reads the file that MOSS_EVIDENCE names, described in docs/evidence.md. Exit status: 0 passed, 1 not.
"""
import argparse
import json
import os
import sys

FORMAT = 1
MEASURE = "Deploy the workspace and measure it on the board for at least {:g}s, after the last change."


def shortfall(measurement, args):
    """Why this board's measurement is not enough, or None."""
    seconds = measurement["durationMs"] / 1000
    fps = measurement["figures"].get("fps", {})
    least = args.min * (1 - args.within / 100)
    if seconds < args.seconds:
        return f"it was measured for {seconds:g}s. " + MEASURE.format(args.seconds)
    if args.stat not in fps:
        return fps.get("problem", "the measurement has no frame rate.")
    if not fps[args.stat] >= least:
        return f"fps.{args.stat} was {fps[args.stat]}, and must be at least {least:g}."
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--min", type=float, required=True, help="frames a second")
    parser.add_argument("--within", type=float, default=0, help="tolerance in percent (default: none)")
    parser.add_argument("--seconds", type=float, default=5, help="the shortest measurement that counts (default: 5)")
    parser.add_argument("--stat", choices=["min", "mean"], default="min", help="default: min, the slowest second")
    args = parser.parse_args()

    try:
        with open(os.environ["MOSS_EVIDENCE"], encoding="utf-8") as file:
            evidence = json.load(file)
    except (KeyError, OSError, ValueError) as error:
        sys.exit(f"FAIL: cannot read MOSS_EVIDENCE ({error}). Run this as the --accept command of moss goal.")
    if evidence.get("version") != FORMAT:
        sys.exit(f"FAIL: this script reads evidence of format {FORMAT}, not {evidence.get('version')}.")
    if not evidence["measurements"]:
        sys.exit(f"FAIL: {evidence['problem']} {MEASURE.format(args.seconds)}")

    failed = False
    for measurement in evidence["measurements"]:
        subject = "{device}, `{command}` as defined by the {definedBy}".format(**measurement)
        problem = shortfall(measurement, args)
        failed = failed or problem is not None
        if problem:
            print(f"FAIL: {subject}: {problem}")
        else:
            print(f"PASS: {subject}: fps.{args.stat} was {measurement['figures']['fps'][args.stat]:.2f}.")
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
