# Three masses on three springs. `hooke optimize` finds rest lengths with which the triangle has the
# target area after 1,024 damped steps.
name: triangle
parameters:
  rest: [0.1, 0.1, 0.1*sqrt(2)]
  target: 0.2
world: {drag: 20}
particles:
  - {name: a, position: [0.3, 0.5]}
  - {name: b, position: [0.3, 0.4]}
  - {name: c, position: [0.4, 0.4]}
springs:
  - {between: [a, b], stiffness: 10, rest: "rest[0]", softening: 1e-4}
  - {between: [b, c], stiffness: 10, rest: "rest[1]", softening: 1e-4}
  - {between: [c, a], stiffness: 10, rest: "rest[2]", softening: 1e-4}
outputs:
  area: abs((b.x - a.x)*(c.y - a.y) - (b.y - a.y)*(c.x - a.x))/2
integrator: {method: semi_implicit_euler, dt: 0.001}
time: {until: 1.024}
optimize:
  vary: [rest]
  minimize: (area - target)^2
