deploy: app
build: g++ -std=c++17 -O2 -g -pthread -o tracker main.cpp vision.cpp
run: ./tracker
same: { by: id, metrics: [dx, dy, cost] }
expect:
  - fps >= 20 for 3s
