# A pendulum at a good step. At a bad one, `--dt 0.3`, it loses energy and hooke warns of the drift.
name: pendulum
parameters: {g: 9.81, length: 1}
equations:
  - theta'' = -g/length*sin(theta)
initial: {theta: 1}
outputs:
  energy: (length*theta')^2/2 + g*length*(1 - cos(theta))
conserved: [energy]
integrator: {method: rk4, dt: 0.02}
time: {until: 30}
