# The triangle, with a neural network that sets its rest lengths from what it sees. It learns to
# follow a target area that grows and shrinks again.
#   hooke optimize examples/triangle_network.yaml -o trained.yaml
#   hooke run trained.yaml --columns area,target
name: triangle_network
networks:
  policy: {inputs: [10*area, 10*target, 2*t - 1], layers: [8, 3], seed: 1}
world: {drag: 20}
particles:
  - {name: a, position: [0.3, 0.5]}
  - {name: b, position: [0.3, 0.4]}
  - {name: c, position: [0.4, 0.4]}
springs:
  - {between: [a, b], stiffness: 10, rest: "0.1 + policy[0]", softening: 1e-4}
  - {between: [b, c], stiffness: 10, rest: "0.1 + policy[1]", softening: 1e-4}
  - {between: [c, a], stiffness: 10, rest: "0.1*sqrt(2) + policy[2]", softening: 1e-4}
outputs:
  area: abs((b.x - a.x)*(c.y - a.y) - (b.y - a.y)*(c.x - a.x))/2
  target: 0.005 + 0.05*sin(pi*t/1.024)^2
integrator: {method: semi_implicit_euler, dt: 0.001}
time: {until: 1.024}
optimize:
  vary: [policy]
  minimize: integral((area - target)^2 + 1e-6*sum(policy[k]^2 for k in 0..2))
  iterations: 300
