# A method of your own: Kutta's of third order. `hooke compare` measures its order as `tableau`.
name: own tableau
equations:
  - y' = -2*t*y^2
initial: {y: 1}
exact: {y: 1/(1 + t^2)}
integrator:
  dt: 0.02
  tableau:
    a: [[], [1/2], [-1, 2]]
    b: [1/6, 2/3, 1/6]
time: {until: 2}
