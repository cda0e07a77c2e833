# The triangle, with three rest lengths for each of its 1,024 steps. `hooke optimize` finds the
# gentlest schedule of them that brings it to the target area.
name: triangle_steps
parameters:
  ab[i]: 0.1 for i in 0..1023
  bc[i]: 0.1 for i in 0..1023
  ca[i]: 0.1*sqrt(2) for i in 0..1023
  target: 0.2
tables:
  rest_ab: {from: 0, to: 1.023, y: ab, interpolation: hold}
  rest_bc: {from: 0, to: 1.023, y: bc, interpolation: hold}
  rest_ca: {from: 0, to: 1.023, y: ca, interpolation: hold}
world: {drag: 20}
particles:
  - {name: a, position: [0.3, 0.5]}
  - {name: b, position: [0.3, 0.4]}
  - {name: c, position: [0.4, 0.4]}
springs:
  - {between: [a, b], stiffness: 10, rest: "rest_ab(t)", softening: 1e-4}
  - {between: [b, c], stiffness: 10, rest: "rest_bc(t)", softening: 1e-4}
  - {between: [c, a], stiffness: 10, rest: "rest_ca(t)", softening: 1e-4}
outputs:
  area: abs((b.x - a.x)*(c.y - a.y) - (b.y - a.y)*(c.x - a.x))/2
  effort: (rest_ab(t) - 0.1)^2 + (rest_bc(t) - 0.1)^2 + (rest_ca(t) - 0.1*sqrt(2))^2
integrator: {method: semi_implicit_euler, dt: 0.001}
time: {until: 1.024}
optimize:
  vary: [ab, bc, ca]
  minimize: (area - target)^2 + 1e-5*integral(effort)
