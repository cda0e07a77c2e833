# A two-stage rocket climbs straight up from its pad. When the first stage is empty, an event drops
# it and lights the second. Each stage adds exhaust*log(full/empty) to the speed, less g each second.
name: rocket
parameters: {g: 9.81, exhaust: 3000, upper_fuel: 3500}
discrete: {dry: 3000, burn: 200}
equations: [fuel' = -burn]
initial: {fuel: 20000 + upper_fuel}
world:
  gravity: [0, 0, -g]
  ground: {normal: [0, 0, 1], friction: 1}
bodies:
  - name: rocket
    mass: dry + fuel
    shape: {box: [2, 2, 20]}
    position: [0, 0, 10]
    forces: [{force: [0, 0, exhaust*burn], at: [0, 0, -10], frame: body}]
events:
  - {name: staging, when: fuel < upper_fuel, set: {dry: 800, burn: 25}}
  - {name: burnout, when: fuel < 0, stop: true}
outputs: {mass: rocket.mass, load: (rocket.az + g)/g}
integrator: {method: rk4, dt: 0.1}
time: {until: 300, every: 1}
