# A mass on a spring, beside its closed form. To see how six methods follow the cosine:
#   hooke compare examples/oscillator.yaml --dt 0.1 --methods euler,euler_cromer,midpoint,verlet,rk4,abm4
name: oscillator
parameters: {k: 1, m: 1}
equations:
  - m*x'' = -k*x
initial: {x: 1}
outputs:
  cosine: cos(sqrt(k/m)*t)
  energy: (m*x'^2 + k*x^2)/2
conserved: [energy]
exact: {x: cos(sqrt(k/m)*t)}
time: {until: 10}
