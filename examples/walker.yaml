# A soft robot of six masses learns to walk. Seven of its springs are muscles, which a neural network
# works from a clock and the body's tilt.
#   hooke optimize examples/walker.yaml -o trained.yaml
#   hooke run trained.yaml --columns distance
name: walker
networks:
  policy: {inputs: [sin(15*t), cos(15*t), 5*(f.y - d.y)], layers: [8, 7], seed: 1}
equations:
  - muscle[k] = 0.2*(1 + 0.2*tanh(policy[k])) for k in 0..6
  # The ground is a stiff, smooth cushion, so that the gradient sees a foot that is about to land.
  - support(y) = 5*log(1 + exp(-y/0.002))
  - grip(y, vx) = -0.8*support(y)*tanh(vx/0.1)
world:
  gravity: [0, -9.81]
particles:
  - {name: a, position: [0, 0], force: ["grip(a.y, a.vx)", support(a.y)]}
  - {name: b, position: [0.2, 0], force: ["grip(b.y, b.vx)", support(b.y)]}
  - {name: c, position: [0.4, 0], force: ["grip(c.y, c.vx)", support(c.y)]}
  - {name: d, position: [0, 0.2], force: ["grip(d.y, d.vx)", support(d.y)]}
  - {name: e, position: [0.2, 0.2], force: ["grip(e.y, e.vx)", support(e.y)]}
  - {name: f, position: [0.4, 0.2], force: ["grip(f.y, f.vx)", support(f.y)]}
springs:
  - {between: [a, b], stiffness: 1000, damping: 20, rest: "muscle[0]"}
  - {between: [b, c], stiffness: 1000, damping: 20, rest: "muscle[1]"}
  - {between: [d, e], stiffness: 1000, damping: 20, rest: "muscle[2]"}
  - {between: [e, f], stiffness: 1000, damping: 20, rest: "muscle[3]"}
  - {between: [a, d], stiffness: 1000, damping: 20, rest: "muscle[4]"}
  - {between: [b, e], stiffness: 1000, damping: 20, rest: "muscle[5]"}
  - {between: [c, f], stiffness: 1000, damping: 20, rest: "muscle[6]"}
  - {between: [a, e], stiffness: 1000, damping: 20}
  - {between: [b, d], stiffness: 1000, damping: 20}
  - {between: [b, f], stiffness: 1000, damping: 20}
  - {between: [c, e], stiffness: 1000, damping: 20}
outputs:
  distance: (a.x + b.x + c.x + d.x + e.x + f.x)/6 - 0.2
integrator: {method: semi_implicit_euler, dt: 0.002}
time: {until: 3}
optimize:
  vary: [policy]
  maximize: distance - 0.02*integral(sum(policy[k]^2 for k in 0..6))  # Effort has a price.
  iterations: 100  # More make it faster still.
