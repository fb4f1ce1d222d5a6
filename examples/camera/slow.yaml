name: slow camera
deploy: app
run: node slow-pipeline.mjs
warmup: 500ms
expect:
  - fps.mean >= 30 within 10% for 3s # the rate over the whole interval
  - fps >= 20 # and no stall in any second of it
  - latency.p90 < 33ms
  - edges.min > 100 # the ball is found in every frame
