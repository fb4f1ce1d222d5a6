// Checks of whole systems, with the real programs. Needs Debian's ros-core, python3-geometry-msgs, g++,
// libbenchmark-dev, hyperfine and iperf3. All of it stays on loopback.
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { expect } from 'chai';
import { evidenceOf, LOCALLY, userWith } from '../support/checks.ts';

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

async function check(keys: object, files: object = {}) {
  const user = userWith({ run: undefined, ...keys }, files);
  const { code, all, value } = await user.json(LOCALLY);
  const observed = value.criteria?.map((one) => one.observed);
  console.log(value.criteria?.map((one) => `      ${one.criterion}: ${one.reason}`).join('\n'));
  return { user, code, all, observed, reasons: value.criteria?.map((one) => one.reason).join('\n') };
}

const PUBLISHER = `import sys, rospy
from geometry_msgs.msg import PointStamped
rospy.init_node('detector')
topic, rate = rospy.Publisher('det', PointStamped, queue_size=10), rospy.Rate(20)
while True:
    message = PointStamped()
    message.header.stamp = rospy.Time.now() - rospy.Duration(float(sys.argv[1]))
    topic.publish(message)
    rate.sleep()
`;

describe('ROS 1', () => {
  async function system(lagSeconds: number, more: object = {}) {
    const port = await freePort();
    const keys = {
      // With a loopback address of its own, ROS binds to nothing else.
      env: { ROS_MASTER_URI: `http://127.0.0.1:${port}`, ROS_IP: '127.0.0.1' },
      processes: { master: `roscore -p ${port}`, detector: `/usr/bin/python3 detector.py ${lagSeconds}` },
      ready: 'rostopic list | grep -x /det',
      probe: [
        { run: 'rostopic hz --window 40 /det', parser: 'ros2-hz' },
        { run: 'rostopic delay --window 40 /det', parser: 'ros2-delay' },
      ],
      forbid: ['Traceback'],
      startup: '60s',
      warmup: '3s',
      expect: [
        'fps.mean == 20 within 10% for 5s',
        'latency.mean < 200ms',
        'job_rss[detector] < 200MB',
        'job_cpu[master].mean < 50',
      ],
    };
    return check({ ...keys, ...more }, { 'detector.py': PUBLISHER });
  }

  it("holds a topic's rate and delay, with a master and a node that stay up", async () => {
    const { user, code, all, observed } = await system(0.05);
    expect(code, all).to.equal(0);
    expect(observed[1]).to.be.at.least(50);
    expect(evidenceOf(user).text('output.log')).to.match(/master +started core service/);
  });

  it('fails a topic that comes late', async () => {
    const { code, all, observed } = await system(0.4);
    expect(code, all).to.equal(1);
    expect(observed[1]).to.be.at.least(400);
  });

  it('is never ready without a master', async () => {
    const { code, reasons } = await system(0, {
      processes: { master: 'sleep 100', detector: 'sleep 100' },
      startup: '8s',
    });
    expect(code).to.equal(9);
    expect(reasons).to.contain('The ready command did not pass');
  });
});

describe("real programs' result files", () => {
  const BENCH = `#include <benchmark/benchmark.h>
#include <unistd.h>
static void nap(benchmark::State& state) { for (auto _ : state) usleep(state.range(0)); }
static void broken(benchmark::State& state) { state.SkipWithError("no camera"); }
BENCHMARK(nap)->Arg(2000)->Iterations(20)->Repetitions(3);
BENCHMARK(nap)->Name("nap.long")->Arg(50000)->Iterations(2)->Unit(benchmark::kMillisecond);
BENCHMARK(broken);
BENCHMARK_MAIN();`;

  it("reads Google Benchmark's rows by name, each in its own unit, and none that failed", async () => {
    const benchmark = (metrics: object, expected: string[]) =>
      check(
        {
          build: 'g++ bench.cpp -o bench -lbenchmark -lpthread',
          run: './bench --benchmark_out=bench.json',
          results: { file: 'bench.json', metrics },
          expect: expected,
        },
        { 'bench.cpp': BENCH },
      );
    const metrics = {
      short_ms: 'benchmarks[name=nap/2000/iterations:20/repeats:3].real_time',
      long: { key: 'benchmarks[nap.long/50000/iterations:2].real_time', unit: 'us' },
    };
    const good = await benchmark(metrics, [
      'short_ms > 2ms',
      'short_ms < 40ms',
      'short_ms.count == 3',
      'long > 50ms',
      'long < 1s',
    ]);
    expect(good.code, good.all).to.equal(0);
    const broken = await benchmark({ latency: 'benchmarks[broken].real_time' }, ['latency < 1ms']);
    expect(broken.code).to.equal(9);
    expect(broken.reasons).to.contain('no camera');
  });

  it("does not take hyperfine's seconds for milliseconds", async () => {
    const hyperfine = (metrics: object, criterion: string) =>
      check({
        run: "hyperfine -N --runs 5 --export-json out.json 'sleep 0.009'",
        results: { file: 'out.json', metrics },
        expect: criterion,
      });
    const { code, observed } = await hyperfine(
      { latency: 'results[sleep 0.009].times' },
      'latency.p50 < 1ms',
    );
    expect(code).to.equal(1);
    expect(observed[0]).to.be.at.least(9);
    expect((await hyperfine({ took: 'results[0].mean' }, 'took < 1ms')).code).to.equal(1);
  });

  it("reads iperf3's total and its intervals, and its report of a failure", async () => {
    const port = await freePort();
    const client = `iperf3 -c 127.0.0.1 -p ${port} -t 2 -b 50M --json > net.json`;
    const metrics = { total: 'end.sum_received.bits_per_second', each: 'intervals[*].sum.bits_per_second' };
    const judged = {
      results: { file: 'net.json', metrics },
      expect: ['total == 50e6 within 20%', 'each.count >= 2'],
    };
    const processes = {
      server: `iperf3 -s -1 -B 127.0.0.1 -p ${port} --logfile server.log --forceflush`,
      client: `until grep -qs listening server.log; do sleep 0.1; done; ${client}`,
    };
    const { code, all } = await check({ processes, ...judged });
    expect(code, all).to.equal(0);
    const alone = await check({ run: `${client} || true`, ...judged });
    expect(alone.code).to.equal(9);
    expect(alone.reasons).to.contain('unable to connect');
  });
});
