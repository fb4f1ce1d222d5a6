deploy: app
run: python3 main.py
same: { by: id, metrics: [x, y, area], within: 0.1% }
expect:
  - fps >= 20 for 3s
