# A block on a spring with dry friction. Each half swing loses 2*mu*g/k, until it sticks.
name: dry friction
parameters: {k: 10, mu: 0.1, g: 10}
equations:
  - friction = mu*g*sign(x')
  - x'' = -k*x - friction
initial: {x: 1.05}
outputs: {friction: friction}
time: {until: 8}
